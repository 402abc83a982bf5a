/* sgbl.native.sequences. Letters travel as one string, row after row. */
#include "io/fasta.h"

#include <limits.h>
#include <string.h>

#include "bind/io/io.h"
#include "sequences/epistasis.h"
#include "sequences/weights.h"

enum { BYTE_VALUES = UCHAR_MAX + 1 };

static void release_alignment(void *alignment) {
    sgbl_alignment_free(alignment);
}

/* (path, drop_insertions) gives the letters, the length and the names. */
static int sequences_read(lua_State *L) {
    bool drop_insertions = lua_toboolean(L, 2);
    sgbl_input *input = bind_io_input(L, 1);
    void **slot = bind_io_guard(L, release_alignment);
    sgbl_alignment *alignment;
    bind_check_status(L, sgbl_fasta_read(input, drop_insertions, &alignment));
    *slot = alignment;

    lua_pushlstring(L, alignment->letters, alignment->count * alignment->length);
    lua_pushinteger(L, (lua_Integer)alignment->length);
    lua_newtable(L);
    const char *name = alignment->names;
    for (size_t i = 0; i < alignment->count; i++, name += strlen(name) + 1) {
        lua_pushstring(L, name);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 3;
}

static const unsigned char *check_bytes(lua_State *L, int index, size_t *size) {
    if (lua_type(L, index) != LUA_TSTRING)
        bind_argument_error(L, index, "a string");
    return (const unsigned char *)lua_tolstring(L, index, size);
}

/* How often each character occurs, as a table by character. */
static int sequences_count(lua_State *L) {
    size_t size, counts[BYTE_VALUES] = {0};
    const unsigned char *letters = check_bytes(L, 1, &size);
    for (size_t i = 0; i < size; i++)
        counts[letters[i]]++;
    lua_newtable(L);
    for (size_t byte = 0; byte < BYTE_VALUES; byte++) {
        if (counts[byte] == 0)
            continue;
        lua_pushlstring(L, (const char[]){(char)byte}, 1);
        lua_pushinteger(L, (lua_Integer)counts[byte]);
        lua_rawset(L, -3);
    }
    return 1;
}

/* (letters, length, a table of codes by character) gives the matrix. */
static int sequences_encode(lua_State *L) {
    size_t size, length = bind_check_size(L, 2);
    const unsigned char *letters = check_bytes(L, 1, &size);
    bind_check_table(L, 3);
    double codes[BYTE_VALUES];
    for (size_t byte = 0; byte < BYTE_VALUES; byte++) {
        lua_pushlstring(L, (const char[]){(char)byte}, 1);
        lua_rawget(L, 3);
        codes[byte] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    const sgbl_array *matrix = bind_new_matrix(L, SGBL_DOUBLE, length ? size / length : 0, length);
    double *out = matrix->data;
    for (size_t i = 0; i < sgbl_array_count(matrix); i++)
        out[i] = codes[letters[i]];
    return 1;
}

/* (matrix, alphabet) gives a list of strings, or nil and what is wrong. */
static int sequences_decode(lua_State *L) {
    const sgbl_array *codes = bind_check_array(L, 1);
    size_t categories;
    const unsigned char *alphabet = check_bytes(L, 2, &categories);
    unsigned char *text = bind_new_memory(L, codes->cols, 1, 0);
    lua_newtable(L);
    for (size_t row = 0; row < codes->rows; row++) {
        for (size_t col = 0; col < codes->cols; col++) {
            double code = sgbl_array_get(codes, row, col);
            if (!(code >= 1 && code <= (double)categories) || code != (double)(size_t)code) {
                sgbl_set_error("expected a code from 1 to %zu at row %zu, column %zu, got %g",
                               categories, row + 1, col + 1, code);
                lua_pushnil(L);
                lua_pushstring(L, sgbl_last_error());
                return 2;
            }
            text[col] = alphabet[(size_t)code - 1];
        }
        lua_pushlstring(L, (const char *)text, codes->cols);
        lua_rawseti(L, -2, (lua_Integer)row + 1);
    }
    return 1;
}

/* (codes, identity, wants_clusters) gives the weights, and perhaps the clusters. */
static int sequences_weights(lua_State *L) {
    const sgbl_array *codes = bind_check_array(L, 1);
    double identity = bind_check_number(L, 2);
    bool wants_clusters = lua_toboolean(L, 3);
    double *weights = bind_new_vector(L, SGBL_DOUBLE, codes->rows)->data;
    double *clusters = wants_clusters ? bind_new_vector(L, SGBL_DOUBLE, codes->rows)->data : NULL;
    bind_check_status(L,
                      sgbl_sequence_weights(codes, identity, bind_stop_flag(), weights, clusters));
    return wants_clusters ? 2 : 1;
}

/* Reads (responses, places, moves, codes, shares, site). */
static sgbl_epistasis check_epistasis(lua_State *L) {
    const sgbl_array *responses = bind_check_doubles(L, 1), *places = bind_check_doubles(L, 2);
    const sgbl_array *moves = bind_check_doubles(L, 3), *codes = bind_check_doubles(L, 4);
    const sgbl_array *shares = bind_check_doubles(L, 5);
    size_t site = bind_check_size(L, 6);
    sgbl_epistasis job = {.units = responses->rows,
                          .points = responses->cols,
                          .sites = codes->rows,
                          .sequences = codes->cols,
                          .categories = codes->rows ? moves->cols / codes->rows : 0,
                          .responses = responses->data,
                          .places = places->data,
                          .moves = moves->data,
                          .codes = codes->data,
                          .shares = shares->data};
    bool is_sound = places->rows == job.units && places->cols == job.sequences &&
                    moves->rows == job.units && moves->cols == job.sites * job.categories &&
                    sgbl_array_count(shares) == job.sequences && job.categories > 0 &&
                    job.categories <= UINT32_MAX && job.points >= SGBL_FEWEST_RESPONSE_POINTS &&
                    site >= 1 && site <= job.sites;
    if (!is_sound)
        bind_check_status(L, sgbl_fail(SGBL_EINVAL, "the sizes of the arguments do not match"));
    return job;
}

/* Gives a row for each later site. */
static int sequences_pair_landscapes(lua_State *L) {
    sgbl_epistasis job = check_epistasis(L);
    size_t site = bind_check_size(L, 6), block = job.categories * job.categories;
    double *out = bind_new_matrix(L, SGBL_DOUBLE, job.sites - site, block)->data;
    bind_check_status(L, sgbl_pair_landscapes(&job, site - 1, bind_stop_flag(), out));
    return 1;
}

/* Gives a row for each sequence. */
static int sequences_site_landscapes(lua_State *L) {
    sgbl_epistasis job = check_epistasis(L);
    size_t site = bind_check_size(L, 6);
    double *out = bind_new_matrix(L, SGBL_DOUBLE, job.sequences, job.categories)->data;
    bind_check_status(L, sgbl_site_landscapes(&job, site - 1, bind_stop_flag(), out));
    return 1;
}

/* The array that a view looks into, or nil. */
static int sequences_parent(lua_State *L) {
    bind_check_array(L, 1);
    lua_getiuservalue(L, 1, BIND_ARRAY_PARENT);
    if (!bind_test_array(L, -1))
        lua_pushnil(L);
    return 1;
}

BIND_MODULE(sequences) {
    BIND_FUNCTIONS(L, "sgbl.sequences.", {"count", sequences_count}, {"encode", sequences_encode},
                   {"decode", sequences_decode}, {"weights", sequences_weights},
                   {"pair_landscapes", sequences_pair_landscapes},
                   {"site_landscapes", sequences_site_landscapes}, {"parent", sequences_parent});
    BIND_FUNCTIONS_AS(L, "sgbl.load", {"read", sequences_read});
}
