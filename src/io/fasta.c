/* Aligned FASTA, A2M and A3M. */
#include <stdlib.h>
#include <string.h>

#include "core/grow.h"
#include "io/fasta.h"
#include "io/input.h"

/* Each site gets a name, which takes a hundred times the memory of its letter. */
enum { MOST_SITES = 1 << 21 };

typedef struct {
    sgbl_input *input;
    sgbl_alignment *alignment;
    bool drop_insertions, has_lower_case;
    bool is_in_annotation;
    bool follows_entry, opens_entry; /* one of several that MMseqs2 has ended with a zero byte */
    size_t letters_used, letters_capacity, names_used, names_capacity;
    size_t name_start, header_line; /* of the open record */
} reader;

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

/* HH-suite writes predicted and known structure, and a consensus, as if they were sequences. */
static bool is_annotation(const reader *self, const char *header) {
    static const char *const names[] = {"ss_dssp", "sa_dssp", "aa_dssp",
                                        "ss_pred", "ss_conf", "aa_pred"};
    static const char suffix[] = "_consensus";
    size_t size = strcspn(header, " \t"), suffix_size = sizeof suffix - 1;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (size == strlen(names[i]) && strncmp(header, names[i], size) == 0)
            return true;
    if (!self->drop_insertions || self->alignment->count > 0)
        return false;
    return (size == strlen("Consensus") && strncmp(header, "Consensus", size) == 0) ||
           (size >= suffix_size && strncmp(header + size - suffix_size, suffix, suffix_size) == 0);
}

/* Each entry begins with its query, so entries for one query make one alignment. */
static sgbl_status close_query(reader *self, size_t length) {
    sgbl_alignment *alignment = self->alignment;
    const char *query = alignment->letters + self->letters_used - length;
    if (length != alignment->length || memcmp(query, alignment->letters, length) != 0) {
        sgbl_input_set_error(self->input, self->header_line,
                             "the alignment of another query begins after a zero byte; give each "
                             "a file of its own");
        return SGBL_EFORMAT;
    }
    alignment->count--;
    self->letters_used -= length;
    self->names_used = self->name_start;
    return SGBL_OK;
}

static sgbl_status close_record(reader *self) {
    sgbl_alignment *alignment = self->alignment;
    if (alignment->count == 0 || self->is_in_annotation)
        return SGBL_OK;
    size_t length = self->letters_used - (alignment->count - 1) * alignment->length;
    if (alignment->count == 1)
        alignment->length = length;
    else if (self->opens_entry)
        return close_query(self, length);
    if (length == alignment->length && length > 0)
        return SGBL_OK;

    const char *name = alignment->names + self->name_start, *hint = "";
    if (self->has_lower_case && self->drop_insertions)
        hint = "; if lower case does not mark insertions here, give format = \"fasta\"";
    else if (self->has_lower_case && length > 0)
        hint = "; if lower case marks insertions, give format = \"a2m\"";
    if (length == 0) {
        sgbl_input_set_error(self->input, self->header_line, "the sequence \"%.60s\" is empty%s",
                             name, hint);
        return SGBL_EFORMAT;
    }
    sgbl_input_set_error(self->input, self->header_line,
                         "the sequence \"%.60s\" has %zu columns, but the first has %zu, so they "
                         "are not aligned%s",
                         name, length, alignment->length, hint);
    return SGBL_EFORMAT;
}

static sgbl_status open_record(reader *self, const char *name) {
    while (is_blank(*name))
        name++;
    self->is_in_annotation = is_annotation(self, name);
    if (self->is_in_annotation)
        return SGBL_OK;
    self->opens_entry = self->follows_entry;
    self->follows_entry = false;
    size_t size = strlen(name);
    while (size > 0 && is_blank(name[size - 1]))
        size--;
    sgbl_alignment *alignment = self->alignment;
    sgbl_status status =
        sgbl_grow(&alignment->names, &self->names_capacity, self->names_used + size + 1, 1);
    if (status != SGBL_OK)
        return status;
    self->name_start = self->names_used;
    self->header_line = self->input->line;
    memcpy(alignment->names + self->name_start, name, size);
    alignment->names[self->name_start + size] = '\0';
    self->names_used += size + 1;
    alignment->count++;
    return SGBL_OK;
}

static sgbl_status add_letters(reader *self, const char *line) {
    if (self->alignment->count == 0)
        return sgbl_bad_line(self->input, "expected a header that starts with \">\", got \"%.40s\"",
                             line);
    sgbl_status status = sgbl_grow(&self->alignment->letters, &self->letters_capacity,
                                   self->letters_used + strlen(line), 1);
    if (status != SGBL_OK)
        return status;

    char *out = self->alignment->letters + self->letters_used;
    for (; *line; line++) {
        unsigned char letter = (unsigned char)*line;
        if (is_blank(*line))
            continue;
        if (letter < ' ' || letter > '~')
            return sgbl_bad_line(self->input, "the byte 0x%02X is not a letter or a gap", letter);
        if (letter == '>')
            return sgbl_bad_line(self->input, "a header must start on a line of its own");
        bool is_lower_case = letter >= 'a' && letter <= 'z';
        self->has_lower_case |= is_lower_case;
        if (!(self->drop_insertions && (is_lower_case || letter == '.')))
            *out++ = *line;
    }
    self->letters_used = (size_t)(out - self->alignment->letters);
    if (self->alignment->count == 1 && self->letters_used > MOST_SITES)
        return sgbl_too_big(self->input, "its first sequence has over %d sites", MOST_SITES);
    return SGBL_OK;
}

static sgbl_status read_line(reader *self, const char *line) {
    while (is_blank(*line))
        line++;
    if (*line == '\0' || *line == ';' || *line == '#')
        return SGBL_OK;
    if (*line != '>')
        return self->is_in_annotation ? SGBL_OK : add_letters(self, line);
    sgbl_status status = close_record(self);
    return status == SGBL_OK ? open_record(self, line + 1) : status;
}

static sgbl_status read_records(reader *self) {
    for (;;) {
        char *line;
        sgbl_status status = sgbl_input_line(self->input, &line);
        if (status == SGBL_OK && !line)
            break;
        if (status == SGBL_OK)
            status = read_line(self, line);
        if (status != SGBL_OK)
            return status;
        self->follows_entry |= self->input->was_ended_by_zero;
    }
    if (self->alignment->count == 0)
        return sgbl_bad_file(self->input, "there are no sequences");
    return close_record(self);
}

sgbl_status sgbl_fasta_read(sgbl_input *input, bool drop_insertions, sgbl_alignment **out) {
    *out = NULL;
    reader self = {.input = input, .drop_insertions = drop_insertions};
    input->zero_ends_line = drop_insertions;
    self.alignment = calloc(1, sizeof *self.alignment);
    if (!self.alignment)
        return sgbl_out_of_memory();
    sgbl_status status = read_records(&self);
    if (status == SGBL_OK)
        *out = self.alignment;
    else
        sgbl_alignment_free(self.alignment);
    return status;
}

void sgbl_alignment_free(sgbl_alignment *alignment) {
    if (!alignment)
        return;
    free(alignment->letters);
    free(alignment->names);
    free(alignment);
}
