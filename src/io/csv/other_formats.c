/* Files that have a table's name, but start as another format does. */
#include <string.h>

#include "io/csv/table.h"

static bool starts_with(const char *line, const char *start) {
    return line && strncmp(line, start, strlen(start)) == 0;
}

static bool is_sequence(const char *line) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-.*";
    size_t length = line ? strspn(line, letters) : 0;
    return length > 0 && line[length + strspn(line + length, " ")] == '\0';
}

static sgbl_status next_filled(sgbl_input *input, char **line) {
    sgbl_status status;
    do
        status = sgbl_input_line(input, line);
    while (status == SGBL_OK && *line && **line == '\0');
    return status;
}

sgbl_status sgbl_table_check_format(sgbl_input *input) {
    char *line;
    sgbl_status status = next_filled(input, &line);
    const char *format = NULL;
    if (starts_with(line, "# STOCKHOLM 1.")) {
        format = "stockholm";
    } else if (starts_with(line, "%%MatrixMarket")) {
        format = "mtx";
    } else if (starts_with(line, ">")) {
        status = next_filled(input, &line);
        format = is_sequence(line) ? "fasta" : NULL;
    }
    if (!format)
        return status;
    return sgbl_bad_file(input,
                         "it starts as another format does; give format = \"%s\", or the option "
                         "header if it is a table",
                         format);
}
