/* Arrays in files, in the formats and within the limits of sgbl.load and sgbl.save in Lua. Gzipped
 * files are unpacked, and a path that ends in ".gz" is written so. Every message names the file. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/stop.h"

SGBL_BEGIN_DECLS

typedef enum {
    SGBL_FORMAT_NPY,
    SGBL_FORMAT_NPZ, /* an archive of named arrays, such as a model that Lua stored */
    SGBL_FORMAT_CSV,
    SGBL_FORMAT_TSV,
    SGBL_FORMAT_IDX,
    SGBL_FORMAT_MTX,  /* Matrix Market */
    SGBL_FORMAT_LDAC, /* word counts, documents x words */
    SGBL_FORMAT_UCI   /* likewise */
} sgbl_format;

typedef enum { SGBL_HEADER_DETECT, SGBL_HEADER_ABSENT, SGBL_HEADER_PRESENT } sgbl_header;

/* Each format reads only its own. */
typedef struct {
    const char *entry; /* NPZ: the name of the array, such as "weights"; required */
    size_t max_bytes;  /* NPZ: what the entries may unpack to; default 200 times the file, at least
                          64 MiB */
    sgbl_storage storage; /* CSV, TSV and IDX: doubles or floats */
    sgbl_header header;   /* CSV and TSV: whether the first line holds names */
    size_t cols;          /* LDA-C; default: as many as the file uses */
} sgbl_load_options;

/* The caller frees *out with sgbl_array_free. After a failure it holds no memory. Only numbers are
 * kept: the names of a table are dropped, and a column of text becomes codes from 1 in sorted
 * order.
 */
sgbl_status sgbl_load(const char *path, sgbl_format format, const sgbl_load_options *options,
                      const sgbl_stop *stop, sgbl_array *out);

/* These write a temporary file and then rename it, so a failure leaves what stood at the path as it
 * was. The first takes any format but NPZ. LDA-C and UCI need a sparse matrix, Matrix Market keeps
 * one sparse, and the others write out its zeros. */
sgbl_status sgbl_save(const char *path, sgbl_format format, const sgbl_array *array,
                      const sgbl_stop *stop);
sgbl_status sgbl_save_npz(const char *path, const sgbl_named_array *arrays, size_t count,
                          const sgbl_stop *stop);

SGBL_END_DECLS
