/* Reading and writing files, gzipped or not. Every message names the file. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "sgbl/status.h"
#include "sgbl/stop.h"

/* A file may stand for SGBL_MAX_EXPANSION times its size, or SGBL_FREE_EXPANSION bytes if that is
 * more; SGBL_COSTLY_EXPANSION for text that becomes Lua's values one by one. */
enum { SGBL_MAX_EXPANSION = 200, SGBL_FREE_EXPANSION = 64 << 20, SGBL_COSTLY_EXPANSION = 2 << 20 };
enum { SGBL_MAX_LINE = 256 << 20 };

typedef struct sgbl_input sgbl_input;

/* Opens a regular file or a pipe, and unpacks it if it is gzipped, whatever its name. Reads return
 * ESTOPPED once *stop (may be NULL) is set. The caller owns *out, which is NULL on failure. */
sgbl_status sgbl_input_open(const char *path, const sgbl_stop *stop, sgbl_input **out);
void sgbl_input_close(sgbl_input *input); /* accepts NULL */

/* *count is less than `size` only at the end. */
sgbl_status sgbl_input_read(sgbl_input *input, void *out, size_t size, size_t *count);

/* Names the encoding of the lines as iconv does, before the first is read. The default is UTF-8. */
sgbl_status sgbl_input_set_encoding(sgbl_input *input, const char *encoding);

/* The next line in UTF-8, without its LF, CRLF or CR or a byte order mark; NULL at the end. The
 * caller may change it, until the next call. Not to be mixed with sgbl_input_read. */
sgbl_status sgbl_input_line(sgbl_input *input, char **line);

typedef struct sgbl_output sgbl_output;

/* Starts a temporary file beside `path`, gzipped if the path ends in ".gz". A device or pipe is
 * written directly. The caller owns *out, which is NULL on failure. */
sgbl_status sgbl_output_open(const char *path, const sgbl_stop *stop, sgbl_output **out);

/* The first failure is remembered, and later writes do nothing. */
void sgbl_output_write(sgbl_output *output, const void *bytes, size_t size);
void sgbl_output_text(sgbl_output *output, const char *text);
sgbl_status sgbl_output_status(sgbl_output *output);

/* Syncs the file and gives it its name. Without this, what stood at the path stays as it was. */
sgbl_status sgbl_output_commit(sgbl_output *output);
void sgbl_output_close(sgbl_output *output); /* accepts NULL */
