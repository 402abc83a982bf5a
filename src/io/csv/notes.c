/* The choices of the reader that a user should know about. */
#include <stdarg.h>
#include <stdio.h>

#include "io/csv/table.h"

/* Does nothing once *status is a failure. */
__attribute__((format(printf, 3, 4))) static void add_note(sgbl_csv *csv, sgbl_status *status,
                                                           const char *format, ...) {
    char note[SGBL_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    if (*status == SGBL_OK)
        *status = sgbl_text_list_add(&csv->note_list, note);
}

sgbl_status sgbl_table_write_notes(sgbl_csv *csv) {
    const sgbl_dialect *dialect = &csv->dialect;
    sgbl_status status = SGBL_OK;
    if (dialect->title_lines > 0)
        add_note(csv, &status, "the table starts at line %zu; what is above was passed over",
                 csv->records.skip + 1);
    if (csv->totals_rows > 0 && csv->options.totals == SGBL_DETECT)
        add_note(csv, &status,
                 "line %zu holds totals or averages, and was left out%s; give totals = false to "
                 "read it as data",
                 csv->totals_line, csv->totals_rows > 1 ? " with the rows below it" : "");
    if (dialect->rounded_line > 0 && csv->options.column_count == 0)
        add_note(csv, &status,
                 "line %zu has an integer too long for a double; list its column in the text "
                 "option to keep every digit",
                 dialect->rounded_line);
    for (size_t col = 0; col < csv->cols; col++) {
        const sgbl_column *column = &csv->columns[col];
        if (column->is_text_by_quotes && column->numbers > 0)
            add_note(
                csv, &status,
                "column \"%s\" has its numbers in quotes, and was read as text; give text = {} "
                "to read them as numbers",
                column->name);
        else if (column->is_text_by_zeros)
            add_note(csv, &status,
                     "column \"%s\" has leading zeros, and was read as text; give numbers = { "
                     "\"%s\" } to read it as numbers",
                     column->name, column->name);
        else if (column->na_is_text && !column->earlier_kind)
            add_note(csv, &status,
                     "NA in column \"%s\" was read as the code of a place; give missing = { \"NA\" "
                     "} if it marks a gap",
                     column->name);
        else if (column->is_text && column->numbers > 0)
            add_note(csv, &status,
                     "column \"%s\" has both numbers and text (line %zu), and was read as text",
                     column->name, column->first_text_line);
    }
    return status == SGBL_OK ? sgbl_text_list_index(&csv->note_list, &csv->notes) : status;
}
