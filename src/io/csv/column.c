#include "io/csv/column.h"

#include <math.h>
#include <search.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "core/grow.h"

enum { RECENT_LEVELS = 1024 };

/* The tree's keys are the `text` members. */
typedef struct {
    size_t code;
    char text[];
} level;

static level *level_of(const char *text) {
    return (level *)(text - offsetof(level, text));
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(a, b);
}

static int compare_items(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void free_key(void *text) {
    free(level_of(text));
}

static sgbl_status add_level(sgbl_column *column, const char *text) {
    sgbl_texts *levels = &column->levels;
    sgbl_status status =
        sgbl_grow(&levels->items, &column->level_capacity, levels->count + 1, sizeof text);
    if (status != SGBL_OK)
        return status;
    size_t size = strlen(text) + 1;
    level *added = malloc(sizeof *added + size);
    if (!added)
        return sgbl_out_of_memory();
    memcpy(added->text, text, size);
    if (!tsearch(added->text, &column->tree, compare_keys)) {
        free(added);
        return sgbl_out_of_memory();
    }
    levels->items[levels->count++] = added->text;
    added->code = levels->count;
    return SGBL_OK;
}

/* 0 if there is no such level. */
static size_t code_of(const sgbl_column *column, const char *text) {
    const char *const *found = tfind(text, &column->tree, compare_keys);
    return found ? level_of(*found)->code : 0;
}

sgbl_status sgbl_column_declare(sgbl_column *column, sgbl_texts levels) {
    sgbl_status status = SGBL_OK;
    column->is_text = true;
    column->is_fixed = column->is_fixed || levels.count > 0;
    for (size_t i = 0; i < levels.count && status == SGBL_OK; i++) {
        if (code_of(column, levels.items[i]) != 0)
            return sgbl_fail(SGBL_EINVAL, "the levels of \"%s\" list \"%s\" twice", column->name,
                             levels.items[i]);
        status = add_level(column, levels.items[i]);
    }
    return status;
}

/* Where a busy column remembers the level that it last saw with this hash. */
static const char **recent_slot(const sgbl_column *column, const char *text) {
    uint32_t hash = 0;
    for (; *text; text++)
        hash = hash * 31 + (unsigned char)*text;
    return &column->recent[hash % RECENT_LEVELS];
}

static sgbl_status read_text(sgbl_column *column, const sgbl_records *records, const char *text,
                             double *value) {
    if (column->texts++ == 0)
        column->first_text_line = records->line;
    size_t code = code_of(column, text);
    *value = (double)(code > 0 ? code : column->levels.count + 1);
    if (code == 0 && column->is_fixed)
        return sgbl_bad_record(records, "\"%.40s\" is not among the levels given for \"%s\"", text,
                               column->name);
    return code > 0 ? SGBL_OK : add_level(column, text);
}

sgbl_status sgbl_column_read(sgbl_column *column, const sgbl_records *records, size_t cell,
                             const sgbl_csv_options *options, double *value) {
    const char *text = sgbl_records_cell(records, cell);
    bool is_quoted = records->cells[cell].is_quoted;
    const char **recent = column->recent ? recent_slot(column, text) : NULL;
    if (recent && *recent && strcmp(*recent, text) == 0) {
        column->texts++;
        *value = (double)level_of(*recent)->code;
        return SGBL_OK;
    }

    sgbl_cell_kind kind = sgbl_cell_read(text, options, value);
    if (kind == SGBL_CELL_NUMBER && !column->is_text) {
        column->numbers++;
        column->quoted_numbers += is_quoted;
        if (is_quoted && strchr(text, ','))
            column->has_comma = true;
        return SGBL_OK;
    }
    /* In a column of text, a quoted "NA" may well be Namibia. */
    if (kind == SGBL_CELL_MISSING) {
        bool may_be_text = is_quoted && *text != '\0' && !options->missing.count;
        column->quoted_missing += may_be_text;
        if (!(column->is_fixed ? code_of(column, text) > 0 : may_be_text && column->is_text))
            return SGBL_OK;
    }
    column->has_bare_text = column->has_bare_text || !is_quoted;
    const char *unescaped = sgbl_cell_unescaped(text);
    sgbl_status status = read_text(column, records, unescaped, value);
    if (status == SGBL_OK && recent && kind == SGBL_CELL_TEXT && unescaped == text)
        *recent = column->levels.items[(size_t)*value - 1];
    if (!column->recent && column->texts > RECENT_LEVELS)
        column->recent = calloc(RECENT_LEVELS, sizeof *column->recent); /* it works without, too */
    return status;
}

static bool all_levels(const sgbl_column *column, bool (*holds)(const char *)) {
    for (size_t i = 0; i < column->levels.count; i++)
        if (!holds(column->levels.items[i]))
            return false;
    return true;
}

static bool is_true(const char *text) {
    return strcmp(text, "TRUE") == 0 || strcmp(text, "True") == 0 || strcmp(text, "true") == 0;
}

static bool is_boolean(const char *text) {
    return is_true(text) || strcmp(text, "FALSE") == 0 || strcmp(text, "False") == 0 ||
           strcmp(text, "false") == 0;
}

/* Codes such as ticket numbers mix digits and letters, often and in many ways. Typing errors and
 * marks for missing values are few or alike. */
static bool has_stray_text(const sgbl_column *column) {
    enum { FEWEST_KINDS = 3, NUMBERS_PER_TEXT = 5 };
    bool is_varied =
        column->levels.count >= FEWEST_KINDS && column->texts * NUMBERS_PER_TEXT >= column->numbers;
    bool is_mostly_text = column->levels.count > 1 && column->texts > column->numbers;
    return column->numbers > column->quoted_numbers && !is_varied && !is_mostly_text;
}

bool sgbl_column_is_quoted_digits(const sgbl_column *column) {
    return column->numbers > 0 && column->quoted_numbers == column->numbers && !column->has_comma &&
           column->first_text_line == 0;
}

sgbl_status sgbl_column_judge(sgbl_column *column, const sgbl_input *input, bool *is_stale) {
    if (column->is_text || column->texts == 0)
        return SGBL_OK;
    const char *first = column->levels.items[0], *name = column->name;
    if (all_levels(column, sgbl_cell_resembles_number)) {
        sgbl_input_set_error(input, column->first_text_line,
                             "\"%.40s\" in column \"%s\" is not a plain number; give decimal = or "
                             "thousands = for its marks, or text = { \"%s\" } if it is a label",
                             first, name, name);
        return SGBL_EFORMAT;
    }
    if (has_stray_text(column)) {
        sgbl_input_set_error(
            input, column->first_text_line,
            "\"%.40s\" stands among the numbers of column \"%s\"; give missing = "
            "{ \"%.40s\" } if it marks a gap, or text = { \"%s\" } if they are labels",
            first, name, first, name);
        return SGBL_EFORMAT;
    }
    column->is_text = column->numbers > 0 || !all_levels(column, is_boolean);
    if (column->is_text && column->numbers + column->quoted_missing > 0)
        *is_stale = true;
    return SGBL_OK;
}

sgbl_status sgbl_column_finish(sgbl_column *column, const sgbl_array *array, size_t col) {
    sgbl_texts *levels = &column->levels;
    if (array->storage == SGBL_FLOAT && levels->count > 1 << 24)
        return sgbl_fail(SGBL_ETOOBIG, "\"%s\" has more levels than floats can count",
                         column->name);
    if (levels->count == 0 || column->is_fixed)
        return SGBL_OK;
    double *renumbered = malloc(levels->count * sizeof *renumbered);
    if (!renumbered)
        return sgbl_out_of_memory();
    qsort(levels->items, levels->count, sizeof *levels->items, compare_items);
    for (size_t i = 0; i < levels->count; i++) {
        const char *text = levels->items[i];
        renumbered[level_of(text)->code - 1] = column->is_text ? (double)(i + 1) : is_true(text);
    }
    for (size_t row = 0; row < array->rows; row++) {
        double code = sgbl_array_get(array, row, col);
        if (code >= 1 && code <= (double)levels->count)
            sgbl_array_set(array, row, col, renumbered[(size_t)code - 1]);
    }
    free(renumbered);
    if (!column->is_text)
        levels->count = 0;
    return SGBL_OK;
}

void sgbl_column_release(sgbl_column *column) {
    tdestroy(column->tree, free_key);
    free(column->levels.items);
    free(column->recent);
}
