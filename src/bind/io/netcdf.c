/* sgbl.native.netcdf: writes the groups that lua/sgbl/draws/arviz.lua describes. */
#include "io/netcdf.h"

#include "bind/io/io.h"

static void release_file(void *file) {
    sgbl_netcdf_free(file);
}

/* Pushes the memory for the strings of the list on top. */
static const char **push_texts(lua_State *L, size_t *count) {
    int list = lua_gettop(L);
    bind_check_table(L, list);
    *count = lua_rawlen(L, list);
    const char **texts = bind_new_memory(L, *count, sizeof *texts, 0);
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(L, list, (lua_Integer)i + 1);
        texts[i] = bind_check_string(L, -1);
        lua_pop(L, 1);
    }
    return texts;
}

/* Those of the table on top. Each is a list of its name and its texts. */
static void add_attributes(lua_State *L, sgbl_netcdf *file) {
    int owner = lua_gettop(L), list = owner + 1;
    lua_getfield(L, owner, "attributes");
    for (lua_Integer i = 1; lua_istable(L, list) && lua_rawgeti(L, list, i) != LUA_TNIL; i++) {
        size_t count;
        const char **texts = push_texts(L, &count);
        bind_check_status(L, sgbl_netcdf_add_attribute(file, texts[0], texts + 1, count - 1));
        lua_settop(L, list);
    }
    lua_settop(L, owner);
}

/* The one on top. */
static void add_variable(lua_State *L, sgbl_netcdf *file) {
    static const char *const types[] = {"double", "int", "bool", "text", NULL};
    int fields = lua_gettop(L);
    sgbl_netcdf_variable variable = {0};
    lua_getfield(L, fields, "name");
    variable.name = bind_check_string(L, -1);
    lua_getfield(L, fields, "type");
    variable.type = (sgbl_netcdf_type)bind_check_choice(L, -1, types);

    lua_getfield(L, fields, "dimensions");
    const char **dimensions = push_texts(L, &variable.axes);
    if (variable.axes > SGBL_NETCDF_MAX_AXES)
        bind_fail(L, SGBL_ETOOBIG, "\"%s\" has over %d axes", variable.name, SGBL_NETCDF_MAX_AXES);
    size_t expected = 1, count;
    lua_getfield(L, fields, "shape");
    for (size_t axis = 0; axis < variable.axes; axis++) {
        lua_rawgeti(L, -1, (lua_Integer)axis + 1);
        variable.dimensions[axis] = dimensions[axis];
        variable.shape[axis] = bind_check_size(L, -1);
        expected *= variable.shape[axis];
        lua_pop(L, 1);
    }

    lua_getfield(L, fields, "values");
    if (variable.type == SGBL_NETCDF_TEXT) {
        variable.texts = push_texts(L, &count);
    } else {
        const sgbl_array *values = bind_check_doubles(L, lua_gettop(L));
        variable.numbers = values->data;
        count = sgbl_array_count(values);
    }
    if (count != expected)
        bind_error(L, "\"%s\" has %zu values for %zu places", variable.name, count, expected);
    bind_check_status(L, sgbl_netcdf_add_variable(file, &variable));
    lua_settop(L, fields);
    add_attributes(L, file);
}

/* (path, groups) */
static int netcdf_write(lua_State *L) {
    enum { GROUPS = 2, GUARD, GROUP, VARIABLES };
    bind_check_table(L, GROUPS);
    lua_settop(L, GROUPS);
    void **slot = bind_io_guard(L, release_file);
    sgbl_netcdf *file;
    bind_check_status(L, sgbl_netcdf_new(&file));
    *slot = file;
    for (lua_Integer group = 1; lua_rawgeti(L, GROUPS, group) != LUA_TNIL; group++) {
        lua_getfield(L, GROUP, "name");
        bind_check_status(L, sgbl_netcdf_add_group(file, bind_check_string(L, -1)));
        lua_settop(L, GROUP);
        add_attributes(L, file);
        lua_getfield(L, GROUP, "variables");
        for (lua_Integer i = 1; lua_rawgeti(L, VARIABLES, i) != LUA_TNIL; i++) {
            add_variable(L, file);
            bind_check_status(L, sgbl_poll(bind_stop_flag()));
            lua_settop(L, VARIABLES);
        }
        lua_settop(L, GUARD);
    }
    sgbl_output *output = bind_io_output(L, 1);
    return bind_io_commit(L, output, sgbl_netcdf_write(file, output));
}

BIND_MODULE(netcdf) {
    BIND_FUNCTIONS_AS(L, "sgbl.save", {"write", netcdf_write});
}
