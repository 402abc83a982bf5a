/* sgbl.native.csv */
#include "bind/io.h"
#include "io/csv/csv.h"

/* Both functions keep a table here, which holds on to all that C points at. */
enum { KEPT = 5 };

static void start_keeping(lua_State *L) {
    lua_settop(L, KEPT - 1);
    lua_newtable(L);
}

static void keep_top(lua_State *L) {
    lua_rawseti(L, KEPT, (lua_Integer)lua_rawlen(L, KEPT) + 1);
}

static void *new_kept(lua_State *L, size_t count, size_t size) {
    void *memory = bind_new_memory(L, count, size, 0);
    keep_top(L);
    return memory;
}

/* These pop their value, and take nil for none. */
static const char *pop_text(lua_State *L) {
    const char *text = lua_isnil(L, -1) ? "" : bind_check_string(L, -1);
    keep_top(L);
    return text;
}

static size_t list_length(lua_State *L) {
    if (lua_isnil(L, -1))
        return 0;
    bind_check_table(L, -1);
    return lua_rawlen(L, -1);
}

static sgbl_texts pop_texts(lua_State *L) {
    sgbl_texts texts = {.count = list_length(L)};
    texts.items = new_kept(L, texts.count, sizeof *texts.items);
    for (size_t i = 0; i < texts.count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        texts.items[i] = pop_text(L);
    }
    lua_pop(L, 1);
    return texts;
}

static const char *text_field(lua_State *L, int table, const char *name) {
    lua_getfield(L, table, name);
    return pop_text(L);
}

static sgbl_texts texts_field(lua_State *L, int table, const char *name) {
    lua_getfield(L, table, name);
    return pop_texts(L);
}

static sgbl_choice choice_field(lua_State *L, int table, const char *name) {
    lua_getfield(L, table, name);
    sgbl_choice choice = bind_io_choice(L, -1);
    lua_pop(L, 1);
    return choice;
}

/* The list of { name =, levels = } in the field text_columns. */
static void read_text_columns(lua_State *L, int table, sgbl_csv_options *options) {
    options->quotes_mark_text = choice_field(L, table, "quotes_mark_text") == SGBL_YES;
    lua_getfield(L, table, "text_columns");
    size_t count = list_length(L);
    sgbl_csv_text_column *columns = new_kept(L, count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        columns[i].name = text_field(L, -1, "name");
        columns[i].levels = texts_field(L, -1, "levels");
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    options->text_columns = columns;
    options->text_column_count = count;
}

static void push_texts(lua_State *L, sgbl_texts texts) {
    if (texts.count == 0) {
        lua_pushnil(L);
        return;
    }
    lua_createtable(L, (int)texts.count, 0);
    for (size_t i = 0; i < texts.count; i++) {
        lua_pushstring(L, texts.items[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static void release_csv(void *csv) {
    sgbl_csv_free(csv);
}

/* (path, options, storage, skip) returns the array, names, levels by column number, row names and
 * notes. */
static int csv_read(lua_State *L) {
    start_keeping(L);
    bind_check_table(L, 2);
    sgbl_csv_options options = {.storage = bind_io_dense_storage(L, 3),
                                .skip = bind_check_size(L, 4)};
    options.delimiters = text_field(L, 2, "delimiters");
    options.decimal = *text_field(L, 2, "decimal");
    options.thousands = *text_field(L, 2, "thousands");
    options.comment = *text_field(L, 2, "comment");
    options.header = choice_field(L, 2, "header");
    options.row_names = choice_field(L, 2, "row_names");
    options.missing = texts_field(L, 2, "missing");
    read_text_columns(L, 2, &options);

    sgbl_input *input = bind_io_input(L, 1);
    void **slot = bind_io_guard(L, release_csv);
    bind_maker maker = bind_io_maker(L);
    sgbl_csv *csv;
    bind_io_check(&maker, sgbl_csv_read(input, &options, &maker.base, &csv));
    *slot = csv;

    const sgbl_csv_labels *labels = sgbl_csv_get_labels(csv);
    push_texts(L, labels->names);
    lua_newtable(L);
    for (size_t col = 0; col < labels->names.count; col++) {
        push_texts(L, labels->levels[col]);
        lua_rawseti(L, -2, (lua_Integer)col + 1);
    }
    push_texts(L, labels->row_names);
    push_texts(L, sgbl_csv_notes(csv));
    return 5;
}

/* (path, array, { names =, levels = by column number, row_names =, delimiter = }) */
static int csv_write(lua_State *L) {
    start_keeping(L);
    const sgbl_array *array = bind_check_array(L, 2);
    bind_check_table(L, 3);
    char delimiter = *text_field(L, 3, "delimiter");
    sgbl_csv_labels labels = {.names = texts_field(L, 3, "names")};
    labels.row_names = texts_field(L, 3, "row_names");
    if (lua_getfield(L, 3, "levels") == LUA_TTABLE && labels.names.count == array->cols) {
        labels.levels = new_kept(L, array->cols, sizeof *labels.levels);
        for (size_t col = 0; col < array->cols; col++) {
            lua_rawgeti(L, -1, (lua_Integer)col + 1);
            labels.levels[col] = pop_texts(L);
        }
    }
    sgbl_output *output = bind_io_output(L, 1);
    return bind_io_commit(L, output, sgbl_csv_write(output, array, &labels, delimiter));
}

int luaopen_sgbl_native_csv(lua_State *L);
int luaopen_sgbl_native_csv(lua_State *L) {
    lua_newtable(L);
    bind_io_set_functions(L, "sgbl.load", (luaL_Reg[]){{"read", csv_read}, {NULL, NULL}});
    bind_io_set_functions(L, "sgbl.save", (luaL_Reg[]){{"write", csv_write}, {NULL, NULL}});
    return 1;
}
