/* Cuts an input into lines. */
#include <string.h>

#include "core/grow.h"
#include "io/decoding.h"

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
    status = sgbl_decode(input, input->buffer + kept, wanted, &count);
    input->start = 0;
    input->end = kept + count;
    input->text_position += count;
    input->buffer[input->end] = '\0';
    return status;
}

/* The offset of the byte that ends the next line, with the byte after it in the buffer too. */
static sgbl_status find_line_end(sgbl_input *input, size_t *offset) {
    for (;;) {
        *offset = input->start;
        if (input->start < input->end)
            *offset += strcspn(input->buffer + input->start, "\r\n");
        if (*offset + 1 < input->end || input->is_drained || input->is_undecodable)
            return SGBL_OK;
        sgbl_status status = refill(input);
        if (status != SGBL_OK)
            return status;
    }
}

static sgbl_status refuse_bytes(sgbl_input *input, const char *sign, const char *likely) {
    input->is_damaged = true;
    return sgbl_bad_line(input, "%s text in %s; give the file's encoding, such as encoding = %s",
                         sign, sgbl_input_encoding(input), likely);
}

sgbl_status sgbl_input_line(sgbl_input *input, char **line) {
    *line = NULL;
    size_t offset;
    sgbl_status status = find_line_end(input, &offset);
    if (status != SGBL_OK || (input->start == input->end && !input->is_undecodable))
        return status;

    input->line += !input->was_ended_by_zero;
    char *text = input->buffer + input->start, *end = input->buffer + offset;
    if (offset == input->end && input->is_undecodable)
        return refuse_bytes(input, "these bytes are not", "\"windows-1252\" or \"UTF-16\"");
    input->lacks_line_end = offset == input->end;
    input->was_ended_by_zero = offset < input->end && *end == '\0';
    if (input->was_ended_by_zero && !input->zero_ends_line)
        return refuse_bytes(input, "a zero byte: this is binary, or not", "\"UTF-16LE\"");
    input->start = offset + (offset < input->end) + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    if (input->line == 1 && strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    *line = text;
    return SGBL_OK;
}

sgbl_input_place sgbl_input_tell(const sgbl_input *input) {
    return (sgbl_input_place){input->text_position - (input->end - input->start), input->line};
}

static sgbl_status start_at(sgbl_input *input, size_t offset) {
    sgbl_decoder_release(&input->decoder);
    input->position = input->text_position = offset;
    input->start = input->end = 0;
    input->is_drained = input->is_undecodable = false;
    return sgbl_input_return_to(input, offset);
}

sgbl_status sgbl_input_seek(sgbl_input *input, sgbl_input_place place) {
    /* Only in UTF-8 is a place in the text also one in the file. */
    sgbl_status status = SGBL_OK;
    if (sgbl_input_is_utf8(input))
        status = start_at(input, place.offset);
    else if (place.offset == 0 || place.offset < sgbl_input_tell(input).offset)
        status = start_at(input, 0);
    while (status == SGBL_OK && input->text_position < place.offset && !input->is_drained &&
           !input->is_undecodable) {
        input->start = input->end;
        status = refill(input);
    }
    size_t ahead = input->text_position > place.offset ? input->text_position - place.offset : 0;
    input->start = ahead < input->end ? input->end - ahead : 0;
    input->line = place.line;
    input->was_ended_by_zero = false;
    return status;
}

sgbl_status sgbl_input_rewind(sgbl_input *input) {
    return sgbl_input_seek(input, (sgbl_input_place){0, 0});
}
