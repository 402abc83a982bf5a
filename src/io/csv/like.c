#include "io/csv/like.h"

#include <stdlib.h>
#include <string.h>

#include "core/accents.h"
#include "core/memory.h"
#include "io/csv/cells.h"

static int compare_names(const void *a, const void *b) {
    return strcmp(**(const char **const *)a, **(const char **const *)b);
}

sgbl_status sgbl_name_index_new(sgbl_texts names, sgbl_name_index *out) {
    *out = (sgbl_name_index){names, sgbl_allocate(names.count + 1, sizeof *out->sorted)};
    if (!out->sorted)
        return SGBL_ENOMEM;
    for (size_t col = 0; col < names.count; col++)
        out->sorted[col] = &names.items[col];
    qsort(out->sorted, names.count, sizeof *out->sorted, compare_names);
    return SGBL_OK;
}

static size_t search(const sgbl_name_index *index, const char *name) {
    const char **key = &name;
    const char ***found =
        bsearch(&key, index->sorted, index->names.count, sizeof key, compare_names);
    return found ? (size_t)(*found - index->names.items) : SIZE_MAX;
}

size_t sgbl_name_index_find(const sgbl_name_index *index, const char *name, size_t likely) {
    if (likely < index->names.count && strcmp(index->names.items[likely], name) == 0)
        return likely;
    size_t col = search(index, name);
    for (sgbl_accents form = 0; col == SIZE_MAX && form < SGBL_ACCENT_FORMS; form++) {
        char *respelled;
        if (sgbl_respell_accents(name, strlen(name), form, &respelled, NULL) == SGBL_OK &&
            respelled)
            col = search(index, respelled);
        free(respelled);
    }
    return col;
}

/* Moves to the next record up to line `last`. A title need not be sound, as in its quotes. */
static bool next_until(sgbl_records *records, size_t last, sgbl_status *status) {
    while (*status == SGBL_OK) {
        *status = sgbl_records_next(records);
        if (*status != SGBL_EFORMAT || records->input->is_damaged)
            return *status == SGBL_OK && records->count > 0 && records->line <= last;
        *status = SGBL_OK;
        if (records->line >= last)
            break;
    }
    return false;
}

/* 0 unless half of the cells are names. Names that are numbers could be data, so they count only
 * if all are there. */
static size_t count_names(const sgbl_records *records, const sgbl_name_index *index,
                          bool has_row_names) {
    size_t filled = 0, words = 0, numbers = 0, last = 0;
    for (size_t i = 0; i < records->count; i++) {
        const char *text = sgbl_cell_unescaped(sgbl_records_cell(records, i));
        size_t col = sgbl_name_index_find(index, text, i);
        filled += *text != '\0' && (col != SIZE_MAX || i > 0 || !has_row_names);
        if (col != SIZE_MAX && !sgbl_cell_resembles_number(text)) {
            words++;
        } else if (col != SIZE_MAX && (numbers == 0 || col > last)) {
            numbers++;
            last = col;
        }
    }
    bool is_header = words > 0 ? (words + numbers) * 2 >= filled : numbers == filled;
    return is_header ? words + numbers : 0;
}

/* The earlier table's first column may have held its row names, or its data under no name. */
static sgbl_choice row_names_of(const sgbl_records *records, const sgbl_csv_reading *like,
                                const sgbl_name_index *index) {
    const char *corner = sgbl_records_cell(records, 0);
    if (sgbl_name_index_find(index, *corner ? corner : "column1", 0) != SIZE_MAX)
        return SGBL_NO;
    return like->has_row_names && records->count > 1 ? SGBL_YES : SGBL_DETECT;
}

sgbl_status sgbl_like_find_header(sgbl_records *records, const sgbl_csv_options *options,
                                  const char *delimiters, sgbl_dialect *dialect) {
    enum { MORE_TITLES = 8 };
    const sgbl_csv_reading *like = options->like;
    size_t last = (options->skip > 0 ? options->skip : like->skip) + MORE_TITLES;
    size_t most = 0, skip = records->skip;
    char chosen = 0;
    sgbl_name_index index;
    sgbl_status status = sgbl_name_index_new(like->names, &index);
    for (const char *next = delimiters; *next && status == SGBL_OK; next++) {
        records->delimiter = *next;
        status = sgbl_records_restart(records);
        bool is_first = true;
        for (; most < like->names.count && next_until(records, last, &status); is_first = false) {
            size_t names = count_names(records, &index, like->has_row_names);
            if (names <= most || (!is_first && names < like->names.count &&
                                  sgbl_cell_resembles_number(sgbl_records_cell(records, 0))))
                continue;
            most = names;
            chosen = *next;
            skip = records->line - 1;
            dialect->row_names = row_names_of(records, like, &index);
        }
    }
    free(index.sorted);
    records->delimiter = chosen;
    records->skip = skip;
    dialect->has_header = most > 0;
    return status;
}

bool sgbl_like_could_be_row(const sgbl_records *records, const sgbl_csv_options *options,
                            const sgbl_csv_reading *like) {
    size_t cells = strlen(like->kinds) + like->has_row_names, allowed = like->has_row_names;
    for (const char *kind = like->kinds; *kind; kind++)
        allowed += *kind != SGBL_KIND_NUMBERS && *kind != SGBL_KIND_PERCENTS &&
                   !sgbl_currency_of_kind(*kind);
    size_t texts = 0;
    for (size_t i = 0; i < records->count; i++)
        texts += sgbl_cell_mean(sgbl_records_cell(records, i), options).kind == SGBL_CELL_TEXT;
    bool has_values = texts < sgbl_records_filled(records) || allowed == cells;
    return records->count + 1 >= cells && records->count <= cells && texts <= allowed && has_values;
}

sgbl_status sgbl_like_count_titles(sgbl_records *records, const sgbl_csv_options *options,
                                   const char *delimiters, const sgbl_csv_reading *like,
                                   size_t *out) {
    sgbl_status status = SGBL_OK;
    records->skip = 0;
    *out = like->skip;
    for (const char *next = delimiters; *next && status == SGBL_OK; next++) {
        records->delimiter = *next;
        status = sgbl_records_restart(records);
        while (next_until(records, *out, &status))
            if (sgbl_like_could_be_row(records, options, like))
                *out = records->line - 1;
    }
    return status;
}
