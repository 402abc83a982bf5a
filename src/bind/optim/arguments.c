#include "bind/optim/arguments.h"

#include "bind/array/object.h"
#include "bind/runtime/fields.h"
#include "optim/sharp/tracked.h"

/* Stack slots that one block keeps, so that nothing it points to can be collected. */
enum { SLOTS_PER_BLOCK = 6 + SGBL_OPTIM_MAX_ACCUMULATORS };

const sgbl_optim_rule *bind_check_rule(lua_State *L, int index) {
    const sgbl_optim_rule *rule = sgbl_optim_find(bind_check_string(L, index));
    if (!rule)
        bind_argument_error(L, index, "the name of an update rule");
    return rule;
}

/* Reads all but the gradient from the table on top, and leaves what it borrows on the stack. */
static sgbl_optim_block read_block(lua_State *L, size_t accumulators) {
    int table = lua_gettop(L);
    bind_check_table(L, table);
    sgbl_optim_block block = {.learning_rate = bind_number_field(L, table, "learning_rate"),
                              .weight_decay = bind_number_field(L, table, "weight_decay"),
                              .l1 = bind_number_field(L, table, "l1")};
    lua_settop(L, table);
    lua_getfield(L, table, "name");
    block.name = bind_check_string(L, -1);
    lua_getfield(L, table, "parameter");
    sgbl_array *parameter = bind_check_array(L, -1);
    bind_refuse_lent(L, parameter);
    block.parameter = *parameter;

    if (bind_push_field(L, table, "basis")) {
        const sgbl_array *basis = bind_check_doubles(L, -1);
        block.rank = sgbl_tracked_rank(&block.parameter, basis->cols);
        if (block.rank == 0 || block.rank != basis->cols || basis->rows != block.parameter.cols)
            bind_error(L, "the basis of \"%s\" has the wrong size", block.name);
        block.basis = basis->data;
    }

    lua_getfield(L, table, "accumulators");
    int list = lua_gettop(L);
    bind_check_table(L, list);
    for (size_t k = 0; k < accumulators; k++) {
        lua_rawgeti(L, list, (lua_Integer)k + 1);
        const sgbl_array *accumulator = bind_check_doubles(L, -1);
        if (sgbl_array_count(accumulator) != sgbl_array_count(&block.parameter))
            bind_error(L, "an accumulator of \"%s\" has the wrong size", block.name);
        block.accumulators[k] = accumulator->data;
    }
    return block;
}

bind_optimizer bind_check_optimizer(lua_State *L, int first, double multiplier) {
    int settings = first + 1, blocks = first + 2;
    bind_optimizer optimizer = {.rule = bind_check_rule(L, first)};
    bind_check_table(L, settings);
    bind_check_table(L, blocks);
    optimizer.settings =
        (sgbl_optim_settings){.momentum = bind_number_field(L, settings, "momentum"),
                              .memory = bind_number_field(L, settings, "memory"),
                              .beta1 = bind_number_field(L, settings, "beta1"),
                              .beta2 = bind_number_field(L, settings, "beta2"),
                              .epsilon = bind_number_field(L, settings, "epsilon")};

    size_t count = optimizer.count = lua_rawlen(L, blocks);
    if (count > LUAI_MAXSTACK || !lua_checkstack(L, (int)count * SLOTS_PER_BLOCK + LUA_MINSTACK))
        bind_fail(L, SGBL_ETOOBIG, "%zu arrays are too many for one optimizer", count);
    optimizer.blocks = bind_new_memory(L, count, sizeof *optimizer.blocks, 0);
    for (size_t i = 0; i < count; i++) {
        sgbl_optim_block *block = &optimizer.blocks[i];
        lua_rawgeti(L, blocks, (lua_Integer)i + 1);
        *block = read_block(L, sgbl_optim_accumulators(optimizer.rule, &optimizer.settings));
        block->learning_rate *= multiplier;
        size_t needed = sgbl_optim_workspace(optimizer.rule, &block->parameter, block->rank);
        optimizer.workspace = needed > optimizer.workspace ? needed : optimizer.workspace;
    }
    return optimizer;
}
