/* Jansson 2.14 ignores a failed allocation while it reads a token, and then drops a letter or a
 * digit. So it parses in an arena, and is left at once if that cannot grow. */
#pragma once
#include <jansson.h>

#include "sgbl/status.h"

typedef struct sgbl_json_arena sgbl_json_arena;

/* As json_load_callback. *root is NULL if the text is not JSON. It lives in *arena, which the
 * caller frees even after a failure, and must be neither changed nor given to json_decref. */
sgbl_status sgbl_json_parse(json_load_callback_t feed, void *context, size_t flags,
                            json_error_t *error, sgbl_json_arena **arena, json_t **root);

void sgbl_json_arena_free(sgbl_json_arena *arena); /* accepts NULL */
