#include "bind/array/apply.h"

#include "bind/array/settings.h"
#include "bind/graph/symbol.h"
#include "bind/graph/writes.h"
#include "graph/build.h"
#include "ops/map.h"

/* Text never comes here, so a string has nothing to be compared with. */
static void refuse_string_in_test(lua_State *L, const sgbl_op *op) {
    if ((op->facts & SGBL_MASK) && op->arity == 2 && lua_type(L, 2) == LUA_TSTRING)
        bind_error(L, "only columns with levels can be compared with %s, and column 1 has none",
                   bind_describe(L, 2));
}

static size_t count_parts(lua_State *L) {
    size_t count = bind_is_list(L, 1) ? lua_rawlen(L, 1) : 0;
    if (count == 0)
        bind_argument_error(L, 1, "a list of one or more arrays");
    return count;
}

static void push_part(lua_State *L, size_t k) {
    int type = lua_rawgeti(L, 1, (lua_Integer)k + 1);
    if (type != LUA_TNUMBER && !bind_test_any_array(L, -1) && !bind_is_list(L, -1) &&
        !bind_holds_symbol(L, -1))
        bind_error(L, "expected an array as part %zu, got %s", k + 1, bind_describe(L, -1));
}

/* Replaces the list at index 1 with one of arrays, in which a number is a vector of one. */
static void read_parts(lua_State *L, sgbl_call *call) {
    size_t count = call->count = count_parts(L);
    sgbl_value *values = bind_new_memory(L, count, sizeof *values + sizeof(sgbl_value *), 0);
    sgbl_value **inputs = (sgbl_value **)(values + count);
    call->inputs = inputs;
    lua_newtable(L);
    for (size_t k = 0; k < count; k++) {
        push_part(L, k);
        if (lua_type(L, -1) == LUA_TNUMBER) {
            double number = lua_tonumber(L, -1);
            lua_pop(L, 1);
            sgbl_array_set(bind_new_vector(L, SGBL_DOUBLE, 1), 0, 0, number);
        }
        const sgbl_array *part = bind_check_any_array(L, -1);
        if (part->is_vector && !sgbl_array_is_contiguous(part))
            array_convert(L, -1, part->storage);
        array_read_operand(L, lua_gettop(L), inputs[k] = &values[k]);
        lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
    lua_replace(L, 1);
}

static void copy_as_doubles(lua_State *L, const sgbl_call *call, size_t k) {
    if (call->inputs[k]->shape.rank > 0)
        call->inputs[k]->array = *array_convert(L, (int)k + 1, SGBL_DOUBLE);
}

static void carry_joined_labels(lua_State *L, const sgbl_call *call) {
    bool any_labels = false;
    for (size_t k = 0; k < call->count && !any_labels; k++) {
        lua_rawgeti(L, 1, (lua_Integer)k + 1);
        any_labels = array_has_labels(L, -1);
        lua_pop(L, 1);
    }
    if (any_labels) {
        lua_pushvalue(L, 1);
        lua_pushboolean(L, (call->labels & SGBL_JOINS_COLUMNS) != 0);
        array_call_module(L, "sgbl.array.labels", "joined", 3);
    }
}

/* A map takes its labels from the first input that has some, and the shape of the result. */
static void carry_labels(lua_State *L, const sgbl_call *call) {
    if (call->labels & (SGBL_JOINS_ROWS | SGBL_JOINS_COLUMNS)) {
        carry_joined_labels(L, call);
        return;
    }
    bool is_map = sgbl_is_map(call->op);
    for (size_t k = 0; k < (is_map ? call->count : 1) && call->labels; k++) {
        const sgbl_shape *shape = &call->inputs[k]->shape;
        if (shape->rank > 0 && array_has_labels(L, (int)k + 1) &&
            (!is_map || sgbl_same_shape(shape, &call->out->shape))) {
            array_carry_labels(L, (int)k + 1, call);
            return;
        }
    }
}

static void push_view(lua_State *L, const sgbl_call *call) {
    const sgbl_array *whole = &call->inputs[0]->array;
    sgbl_array part = call->out->array;
    bool is_row = call->op == SGBL_OP(at);
    const sgbl_shape *shape = &call->out->shape;
    if (part.is_vector == whole->is_vector && part.cols == whole->cols && shape->rank <= 2) {
        bind_new_view(L, 1, sgbl_array_row_range(whole, call->first_row, part.rows));
    } else if (is_row ? sgbl_array_is_dense(whole) : sgbl_array_is_contiguous(whole)) {
        part.storage = whole->storage;
        part.data = sgbl_array_row_range(whole, call->first_row, 1).data;
        bind_give_shape(bind_new_view(L, 1, part), shape);
    } else if (is_row) {
        sgbl_array *copy = bind_new_vector(L, SGBL_DOUBLE, whole->cols);
        sgbl_array_read_row(whole, call->first_row, copy->data);
        *bind_traits(copy) = (bind_array_traits){call->out->facts & SGBL_MASK, .is_detached = true};
    } else {
        bind_error(L, "only doubles and floats can be reshaped; convert with A:to(\"double\")");
    }
    carry_labels(L, call);
}

/* Pushes a result that is yet to be written, or nil in the place of a number. */
static void push_room(lua_State *L, const sgbl_call *call, sgbl_value *result) {
    if (result->shape.rank == 0) {
        result->array = sgbl_array_in(&result->shape, &result->number);
        lua_pushnil(L);
        return;
    }
    const sgbl_array *like = &result->array;
    sgbl_storage storage = call->op->storage == SGBL_WRITES_ANY ? like->storage : SGBL_DOUBLE;
    sgbl_array *array = NULL;
    if (storage == SGBL_SPARSE)
        array = bind_new_sparse(L, like->rows, like->cols, call->nonzeros);
    else if (storage == SGBL_BITS)
        array = bind_new_like(L, storage, like);
    else
        array = bind_give_shape(bind_new_unfilled(L, storage, like), &result->shape);
    bind_traits(array)->is_mask = result->facts & SGBL_MASK;
    result->array = *array;
}

static void push_number(lua_State *L, const sgbl_op *op, double number, sgbl_facts facts) {
    if (op->facts & SGBL_MASK)
        lua_pushboolean(L, number != 0);
    else if ((facts & SGBL_WHOLE) && !sgbl_is_map(op))
        lua_pushinteger(L, (lua_Integer)number);
    else
        lua_pushnumber(L, number);
}

static int push_results(lua_State *L, sgbl_call *call) {
    for (size_t k = 0; k < call->count && call->op->storage == SGBL_ON_DOUBLES; k++)
        if (!sgbl_array_is_plain(&call->inputs[k]->array))
            copy_as_doubles(L, call, k);
    sgbl_storage storage = call->out->array.storage;
    int first = lua_gettop(L) + 1;
    for (size_t k = 0; k < call->results; k++) {
        push_room(L, call, &call->out[k]);
        if (k == 0 && call->out->shape.rank > 0)
            carry_labels(L, call);
    }
    bind_check_status(L, sgbl_run(call));
    for (size_t k = 0; k < call->results; k++) {
        const sgbl_value *result = &call->out[k];
        if (result->shape.rank == 0) {
            push_number(L, call->op, result->number, result->facts);
            lua_replace(L, first + (int)k);
        } else if (result->array.storage != storage) {
            array_convert(L, first + (int)k, storage);
        }
    }
    return (int)call->results;
}

int array_apply(lua_State *L, const sgbl_op *op) {
    op = array_for_arguments(L, op);
    sgbl_value values[SGBL_MOST_ARGUMENTS], *inputs[SGBL_MOST_ARGUMENTS];
    sgbl_value results[SGBL_MOST_RESULTS];
    sgbl_call call;
    sgbl_start_call(&call, op, inputs, op->arity, results);
    call.stop = bind_stop_flag();
    refuse_string_in_test(L, op);
    bool has_only_numbers = true;
    for (size_t k = 0; k < op->arity; k++) {
        array_read_operand(L, (int)k + 1, inputs[k] = &values[k]);
        has_only_numbers &= values[k].shape.rank == 0;
    }
    if (array_read_settings(L, op, call.settings)) {
        sgbl_array *out = array_check_out(L);
        array_map_into(L, op, inputs, array_value_of(out));
        bind_traits(out)->is_mask = op->facts & SGBL_MASK;
        return 1;
    }
    if (has_only_numbers && sgbl_is_map(op)) {
        push_number(L, op, sgbl_map_numbers(op, inputs), 0);
        return 1;
    }
    if (op->arity == 0)
        read_parts(L, &call);
    /* Making room for the result may run a finalizer, which must not change checked indices. */
    if (op->takes_indices)
        copy_as_doubles(L, &call, call.count - 1);

    sgbl_start_value(results, (sgbl_shape){0}, 0);
    bind_check_status(L, sgbl_measure(&call));
    if (!call.op->is_view)
        return push_results(L, &call);
    if (results->shape.rank == 0)
        lua_pushnumber(L, sgbl_array_get(&values->array, call.first_row, call.first_col));
    else
        push_view(L, &call);
    return 1;
}

static bool only_selects(const sgbl_op *op) {
    return op->is_view || op == SGBL_OP(take) || op == SGBL_OP(columns) || op == SGBL_OP(select);
}

int array_record(lua_State *L, const sgbl_op *op) {
    if (only_selects(op) && bind_start_selecting(L)) {
        array_apply(L, op);
        return bind_end_selecting(L);
    }
    op = array_for_arguments(L, op);
    sgbl_id few[SGBL_MOST_ARGUMENTS], *inputs = few;
    sgbl_request request = {.op = op, .count = op->arity};
    refuse_string_in_test(L, op);
    if (array_read_settings(L, op, request.settings))
        bind_error(L,
                   "symbolic values take no option \"out\"; A:assign(result) writes to an array");
    bind_recording *recording = bind_recording_here(L);
    for (size_t k = 0; k < op->arity; k++)
        inputs[k] = bind_lift(L, recording, (int)k + 1);
    if (op->arity == 0) {
        request.count = count_parts(L);
        inputs = bind_new_memory(L, request.count, sizeof *inputs, 0);
    }
    for (size_t k = 0; k < request.count && op->arity == 0; k++) {
        push_part(L, k);
        inputs[k] = bind_lift(L, recording, lua_gettop(L));
        lua_pop(L, 1);
    }
    request.inputs = inputs;
    sgbl_id first = sgbl_graph_add(recording->graph, &request);

    /* A rewrite may give a node of another operation, whose further results are not wanted. */
    const sgbl_node *node = sgbl_node_at(recording->graph, first);
    if (op == SGBL_OP(where) && lua_isboolean(L, 1) && node->shape.by_row)
        recording->plain_condition = recording->graph->place;
    sgbl_id results = node->op == op ? node->results : 1;
    for (sgbl_id k = 0; k < results; k++)
        bind_push_node(L, recording, first + k);
    if (op->is_view)
        bind_link_view(L, recording, &request);
    return (int)results;
}
