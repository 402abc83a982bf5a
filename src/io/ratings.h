/* Lists of ratings and of titles, a row at a time. Cells are parted as in a CSV file or by white
 * space; or, with no quoting, by "::" or "|" as in the older MovieLens sets. */
#pragma once
#include "io/csv/csv.h"

typedef enum {
    SGBL_RATING_LIST, /* the fields are user, item and rating */
    SGBL_TITLE_LIST   /* the fields are item and title */
} sgbl_list_kind;

enum { SGBL_LIST_FIELDS = 3 };

/* A field's column: by name, else by number from 1, else as in an earlier file, else by its
 * usual name or place. */
typedef struct {
    const char *name;
    size_t number;
} sgbl_list_column;

typedef struct {
    sgbl_list_kind kind;
    sgbl_list_column columns[SGBL_LIST_FIELDS], earlier[SGBL_LIST_FIELDS];
    bool ignores_ratings, keeps_unrated;
    char decimal, thousands; /* of the ratings; 0 to detect them */
    sgbl_choice header;
} sgbl_list_options;

typedef struct {
    const char *fields[SGBL_LIST_FIELDS]; /* until the next row; the first is NULL at the end */
    double rating;                        /* 1 in a list without ratings; NaN if unrated */
    size_t line;
    size_t void_rows; /* above it and below the header */
} sgbl_list_row;

typedef struct sgbl_list sgbl_list;

/* Borrows `input`, and counts its rows. The caller owns *out, which is NULL on failure. */
sgbl_status sgbl_list_open(sgbl_input *input, const sgbl_list_options *options, sgbl_list **out);
void sgbl_list_free(sgbl_list *list); /* accepts NULL */

size_t sgbl_list_rows(const sgbl_list *list);

/* Where a field was found, with number 0 for ratings that are not there. Ask before the first row
 * is read, which ends the name. */
sgbl_list_column sgbl_list_found(const sgbl_list *list, size_t field);

/* Whether the first row, which is read as data, is all text and might be a header. */
bool sgbl_list_doubts_header(const sgbl_list *list);

/* A choice that the user should know about, or "". */
const char *sgbl_list_note(const sgbl_list *list);

/* An empty id, a rating that is not a finite number and a row of another width are EFORMAT.
 * Last rows of totals or averages are passed over, with a note. */
sgbl_status sgbl_list_next(sgbl_list *list, sgbl_list_row *row);
