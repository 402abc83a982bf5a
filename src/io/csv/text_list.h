/* A growing list of texts, packed end to end. It starts zeroed. */
#pragma once
#include "io/csv/csv.h"

typedef struct {
    char *bytes;
    size_t size, capacity, count;
} sgbl_text_list;

sgbl_status sgbl_text_list_add(sgbl_text_list *list, const char *text);

/* Points at each text, until the next is added. The caller frees out->items. */
sgbl_status sgbl_text_list_index(const sgbl_text_list *list, sgbl_texts *out);
