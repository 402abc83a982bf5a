/* What readers need of an input, beyond io/stream.h. */
#pragma once
#include <iconv.h>

#include "io/formats.h"
#include "sgbl/stop.h"

typedef struct {
    /* Gives up to `size` bytes, and none only at the end. */
    sgbl_status (*read)(sgbl_input *input, void *out, size_t size, size_t *count);
    void (*close)(void *handle);
} sgbl_input_methods;

/* What io/expansion.h keeps. */
typedef struct {
    size_t packed_size; /* of the whole file */
    size_t free_size;   /* what it may unpack to, however small it is */
    bool is_archive, is_trusted, has_looked_ahead;
} sgbl_expansion;

/* What io/decoding.h keeps. */
typedef struct {
    char encoding[48]; /* empty for UTF-8 */
    iconv_t converter; /* while there are `bytes` */
    char *bytes;       /* those from `start` to `end` are yet to be decoded */
    size_t start, end;
    bool has_read_all;
} sgbl_decoder;

struct sgbl_input {
    const sgbl_input_methods *methods;
    void *handle;
    char *name;
    const sgbl_stop *stop;
    bool is_gzipped, is_damaged;
    bool is_pipe; /* opening its name again gives nothing */
    sgbl_expansion expansion;
    size_t allowance; /* the most memory that the file may ask for */
    size_t limit;     /* the most bytes that it can give */
    size_t position;
    size_t line; /* of the latest sgbl_input_line, from 1 */

    /* Text not yet handed out is buffer[start] up to buffer[end], which is a zero byte. */
    char *buffer;
    size_t capacity, start, end;
    size_t text_position; /* of buffer[end], in the decoded text */
    sgbl_decoder decoder;
    bool is_drained, is_undecodable; /* why no more text follows */

    bool zero_ends_line; /* a reader may set it; the line's number then stays as it is */
    bool was_ended_by_zero;
    bool lacks_line_end; /* the latest line, which is then the last */
};

const char *sgbl_input_encoding(const sgbl_input *input);
bool sgbl_input_is_utf8(const sgbl_input *input);

/* Takes over `handle`, also on failure. */
sgbl_status sgbl_input_wrap(const sgbl_input_methods *methods, void *handle, const char *name,
                            const sgbl_stop *stop, sgbl_input **out);

/* The start of the next line. */
typedef struct {
    size_t offset, line;
} sgbl_input_place;

sgbl_input_place sgbl_input_tell(const sgbl_input *input);

/* Only for inputs from sgbl_input_open. Going back in a file that is gzipped, or is not in UTF-8,
 * reads it from its start. */
sgbl_status sgbl_input_seek(sgbl_input *input, sgbl_input_place place);
sgbl_status sgbl_input_rewind(sgbl_input *input);

/* Moves the handle alone, after something has read from it directly. */
sgbl_status sgbl_input_return_to(const sgbl_input *input, size_t offset);

/* An input that borrows `size` bytes of memory. */
sgbl_status sgbl_input_of_bytes(const char *bytes, size_t size, const char *name,
                                const sgbl_stop *stop, sgbl_input **out);

sgbl_status sgbl_input_read_exactly(sgbl_input *input, void *out, size_t size);

/* The rest, with a zero byte after it. The caller frees *out, which is NULL on failure. */
sgbl_status sgbl_input_read_rest(sgbl_input *input, size_t most, char **out, size_t *size);

/* Reading to the end is also what verifies the checksum of packed data. */
sgbl_status sgbl_input_expect_end(sgbl_input *input);

/* Refuses a header that promises more than the file can hold, before memory is spent on it. */
sgbl_status sgbl_input_check_claim(sgbl_input *input, double values, size_t bytes_each);

/* Checks the shape against the limits of arrays and calls the maker. */
sgbl_status sgbl_input_make(const sgbl_input *input, sgbl_maker *maker, sgbl_array shape,
                            size_t nonzeros, sgbl_array *out);

/* Records "name: message", or "name, line 3: message" unless `line` is 0. */
void sgbl_input_set_error(const sgbl_input *input, size_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define sgbl_bad_file(input, ...) (sgbl_input_set_error(input, 0, __VA_ARGS__), SGBL_EFORMAT)
#define sgbl_bad_line(input, ...)                                                                  \
    (sgbl_input_set_error(input, (input)->line, __VA_ARGS__), SGBL_EFORMAT)
#define sgbl_too_big(input, ...) (sgbl_input_set_error(input, 0, __VA_ARGS__), SGBL_ETOOBIG)
