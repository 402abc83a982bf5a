/* Cuts an input into lines. */
#include <string.h>

#include "core/grow.h"
#include "io/input.h"

enum { CHUNK = 1 << 18 };

static const char byte_order_mark[] = "\xEF\xBB\xBF";

static sgbl_status refill(sgbl_input *input) {
    size_t kept = input->end - input->start, count;
    if (kept > SGBL_MAX_LINE)
        return sgbl_too_big(input, "line %zu is longer than %d MiB", input->line + 1,
                            SGBL_MAX_LINE >> 20);
    /* Doubling keeps the search for the end of a long line linear. */
    size_t wanted = kept > CHUNK ? kept : CHUNK;
    if (kept + wanted > SGBL_MAX_LINE + CHUNK)
        wanted = SGBL_MAX_LINE + CHUNK - kept;
    sgbl_status status = sgbl_grow(&input->buffer, &input->capacity, kept + wanted + 1, 1);
    if (status != SGBL_OK)
        return status;
    memmove(input->buffer, input->buffer + input->start, kept);
    status = sgbl_input_read(input, input->buffer + kept, wanted, &count);
    input->start = 0;
    input->end = kept + count;
    input->buffer[input->end] = '\0';
    input->is_drained = count < wanted;
    return status;
}

/* The offset of the byte that ends the next line, with the byte after it in the buffer too. */
static sgbl_status find_line_end(sgbl_input *input, size_t *offset) {
    for (;;) {
        *offset = input->start;
        if (input->start < input->end)
            *offset += strcspn(input->buffer + input->start, "\r\n");
        if (*offset + 1 < input->end || input->is_drained)
            return SGBL_OK;
        sgbl_status status = refill(input);
        if (status != SGBL_OK)
            return status;
    }
}

sgbl_status sgbl_input_line(sgbl_input *input, char **line) {
    *line = NULL;
    size_t offset;
    sgbl_status status = find_line_end(input, &offset);
    if (status != SGBL_OK || input->start == input->end)
        return status;

    input->line++;
    char *text = input->buffer + input->start, *end = input->buffer + offset;
    if (offset < input->end && *end == '\0')
        return sgbl_bad_line(input,
                             "a zero byte: this is binary or UTF-16, and text must be UTF-8");
    input->start = offset + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    if (input->line == 1 && strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    *line = text;
    return SGBL_OK;
}
