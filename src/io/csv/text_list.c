#include "io/csv/text_list.h"

#include <string.h>

#include "core/grow.h"
#include "core/memory.h"

sgbl_status sgbl_text_list_add(sgbl_text_list *list, const char *text) {
    size_t size = strlen(text) + 1;
    sgbl_status status = sgbl_grow(&list->bytes, &list->capacity, list->size + size, 1);
    if (status != SGBL_OK)
        return status;
    memcpy(list->bytes + list->size, text, size);
    list->size += size;
    list->count++;
    return SGBL_OK;
}

sgbl_status sgbl_text_list_index(const sgbl_text_list *list, sgbl_texts *out) {
    *out = (sgbl_texts){sgbl_allocate(list->count, sizeof *out->items), 0};
    if (!out->items)
        return SGBL_ENOMEM;
    for (const char *text = list->bytes; out->count < list->count; text += strlen(text) + 1)
        out->items[out->count++] = text;
    return SGBL_OK;
}
