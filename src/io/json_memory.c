#include "io/json_memory.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

#include "core/memory.h"

enum { BLOCK_WORDS = 1 << 13 };

/* The newest of a chain of blocks. Jansson stores nothing wider than a double. */
struct sgbl_json_arena {
    sgbl_json_arena *older;
    size_t words_left;
    double words[];
};

typedef struct {
    sgbl_json_arena **arena;
    jmp_buf way_out;
} parsing;

static _Thread_local parsing *current;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t parsers;
static json_malloc_t usual_malloc;
static json_free_t usual_free;

static void *allocate(size_t bytes) {
    if (!current)
        return usual_malloc(bytes);
    size_t words = (bytes + sizeof(double) - 1) / sizeof(double);
    sgbl_json_arena *block = *current->arena;
    if (!block || block->words_left < words) {
        size_t room = words > BLOCK_WORDS ? words : BLOCK_WORDS;
        block = sgbl_allocate(1, sizeof *block + room * sizeof(double));
        if (!block)
            longjmp(current->way_out, 1);
        *block = (sgbl_json_arena){.older = *current->arena, .words_left = room};
        *current->arena = block;
    }
    block->words_left -= words;
    return block->words + block->words_left;
}

static void release(void *memory) {
    if (!current)
        usual_free(memory);
}

/* Jansson has one allocator for the whole process, so other users are passed through, and theirs is
 * put back afterwards. */
static void begin_parsing(parsing *self) {
    pthread_mutex_lock(&lock);
    if (parsers++ == 0) {
        json_get_alloc_funcs(&usual_malloc, &usual_free);
        json_set_alloc_funcs(allocate, release);
    }
    pthread_mutex_unlock(&lock);
    current = self;
}

static void end_parsing(void) {
    current = NULL;
    pthread_mutex_lock(&lock);
    if (--parsers == 0)
        json_set_alloc_funcs(usual_malloc, usual_free);
    pthread_mutex_unlock(&lock);
}

sgbl_status sgbl_json_parse(json_load_callback_t feed, void *context, size_t flags,
                            json_error_t *error, sgbl_json_arena **arena, json_t **root) {
    *arena = NULL;
    *root = NULL;
    parsing self = {.arena = arena};
    if (setjmp(self.way_out) != 0) {
        end_parsing();
        return SGBL_ENOMEM;
    }
    begin_parsing(&self);
    *root = json_load_callback(feed, context, flags, error);
    end_parsing();
    return SGBL_OK;
}

void sgbl_json_arena_free(sgbl_json_arena *arena) {
    while (arena) {
        sgbl_json_arena *older = arena->older;
        free(arena);
        arena = older;
    }
}
