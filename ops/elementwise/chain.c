#include "ops/elementwise/chain.h"

#include "ops/core/axes.h"
#include "ops/elementwise/equal_strings.h"
#include "ops/kernels/move.h"
#include "tensord/shared.h"

#include <inttypes.h>

extern const td_op td_op_equal;

// Up to this many elements, planning blocks and fusing loops would cost more than they save.
#define FEW_ELEMENTS 256
// A smaller copy stays in the cache anyway, so a move gains nothing by joining a chain.
#define FEWEST_MOVED 8192

static bool refuse_shapes(td_context *context, const td_operand *a, const td_operand *b, int back) {
    return td_invalid(context,
                      "%s has shape %s and %s has shape %s, which do not broadcast: axis %d is %" PRId64
                      " in one and %" PRId64 " in the other, but must be the same or 1; shapes line up at "
                      "their ends, and unsqueeze adds axes",
                      a->name, td_tensor_shape_text(a->tensor).text, b->name,
                      td_tensor_shape_text(b->tensor).text, -1 - back, td_size_from_end(a->tensor, back),
                      td_size_from_end(b->tensor, back));
}

// Sets the rank and the shape of `y`.
static bool broadcast_shapes(td_context *context, const td_map *map, td_tensor *y) {
    const td_operand *operands = map->operands;
    int rank = 0;
    for (int i = 0; i < map->arity; i++) {
        rank = TD_MAX(rank, operands[i].tensor->rank);
    }
    for (int back = 0; back < rank; back++) {
        int64_t known = 1;
        for (int i = 0, decider = 0; i < map->arity; i++) {
            int64_t size = td_size_from_end(operands[i].tensor, back);
            if (known == 1) {
                known = size;
                decider = i;
            } else if (size != 1 && size != known) {
                return refuse_shapes(context, &operands[decider], &operands[i], back);
            }
        }
        y->shape[rank - 1 - back] = known;
    }
    y->rank = rank;
    return true;
}

// A chain with no loops only moves its one source.
static bool copy_source(td_context *context, const td_chain *chain) {
    td_tensor moved = chain->y;
    moved.data = chain->sources[0].data;
    int64_t strides[TD_MAX_RANK];
    for (int back = 0; back < moved.rank; back++) {
        strides[moved.rank - 1 - back] = chain->strides[0][back];
    }
    return td_view_copy(context, &moved, strides, chain->y.data);
}

static bool compute(td_context *context, const td_chain *chain) {
    if (!chain->has_strides) {
        return td_broadcast(context, chain);
    }
    return chain->loop_count > 0 ? td_broadcast_tiles(context, chain) : copy_source(context, chain);
}

bool td_chain_finish(td_context *context, td_chain *chain) {
    bool computed = td_chain_is_empty(chain) || compute(context, chain);
    for (int i = 0; i < chain->source_count; i++) {
        td_release(context, chain->sources[i].buffer);
    }
    td_chain_start(chain);
    return computed;
}

// A result with more elements would repeat the loops before it.
static bool can_continue(const td_chain *chain, const td_map *map, const td_tensor *y) {
    return chain->loop_count < BROADCAST_LOOPS && chain->source_count + map->arity - 1 <= BROADCAST_SOURCES &&
           y->count == chain->y.count;
}

// Every result has its memory from the start, so one that is too large fails in its own op.
static bool place_result(td_context *context, td_chain *chain, const td_map *map, td_dtype dtype,
                         td_tensor *y) {
    if (td_chain_is_empty(chain)) {
        return td_tensor_new(context, dtype, y->rank, y->shape, y);
    }
    if (!td_tensor_describe(context, dtype, y->rank, y->shape, y)) {
        return false;
    }
    if (can_continue(chain, map, y)) {
        if (td_tensor_bytes(y) == td_tensor_bytes(&chain->y)) {
            y->data = chain->y.data;
            y->buffer = chain->y.buffer;
            return true;
        }
        if (td_tensor_new(context, dtype, y->rank, y->shape, y)) {
            return true;
        }
        if (context->error.code != TD_TOO_LARGE) {
            return false;
        }
        context->error.code = TD_OK; // It may fit once the chain lets go of its sources.
    }
    return td_chain_finish(context, chain) && td_tensor_new(context, dtype, y->rank, y->shape, y);
}

TD_INLINE void repeat_element(char *to, const void *element, size_t count, size_t width) {
    td_fill_run(to, td_pattern_of(element, width), count * width);
}

// Runs the loop over all of a small `y` at once. False where an operand repeats and is not a single element.
TD_INLINE bool try_at_once(const td_context *context, const td_map *map, const broadcast_loop *loop,
                           const td_tensor *y) {
    _Alignas(TD_ALIGNMENT) char repeated[MAP_OPERANDS][FEW_ELEMENTS * sizeof(uint64_t)];
    const void *from[MAP_OPERANDS + 1] = {0};
    for (int i = 0; i < map->arity; i++) {
        const td_tensor *operand = map->operands[i].tensor;
        if (operand->count == y->count) {
            from[i] = operand->data;
        } else if (operand->count == 1) {
            size_t width = td_dtype_size(operand->dtype);
            TD_BY_WIDTH(width, repeat_element, repeated[i], operand->data, y->count);
            from[i] = repeated[i];
        } else {
            return false;
        }
    }
    broadcast_run_loop(context, loop, y->data, from, y->count);
    return true;
}

static void find_strides(td_chain *chain, int source) {
    int64_t stride = 1;
    for (int back = 0; back < TD_MAX_RANK; back++) {
        int64_t size = td_size_from_end(&chain->sources[source], back);
        chain->strides[source][back] = size == 1 ? 0 : stride;
        stride *= size;
    }
}

static int add_source(td_chain *chain, const td_tensor *source) {
    chain->sources[chain->source_count] = *source;
    td_retain(source->buffer);
    if (chain->has_strides) {
        find_strides(chain, chain->source_count);
    }
    return chain->source_count++;
}

static void append_loop(td_chain *chain, const td_map *map, broadcast_loop loop, const td_tensor *y) {
    const void *previous = td_chain_is_empty(chain) ? NULL : chain->y.data;
    int previous_run = chain->loop_count > 0 ? BROADCAST_PREVIOUS : 0;
    for (int i = 0; i < map->arity; i++) {
        const td_tensor *operand = map->operands[i].tensor;
        loop.operands[i] = operand->data == previous ? previous_run : add_source(chain, operand);
    }
    chain->loops[chain->loop_count++] = loop;
    chain->y = *y;
}

// Where `run` is NULL, the loop casts its one operand to `dtype`.
static bool add_loop(td_context *context, td_chain *chain, const td_map *map, map_fn *run, td_dtype dtype,
                     td_tensor *y) {
    if (!broadcast_shapes(context, map, y) || !place_result(context, chain, map, dtype, y)) {
        return false;
    }
    if (y->count == 0) {
        return true;
    }
    broadcast_loop loop = {run, map->operands[0].tensor->dtype, dtype, {0}, map->attributes};
    bool is_small = td_chain_is_empty(chain) && y->count <= FEW_ELEMENTS;
    if (!is_small || !try_at_once(context, map, &loop, y)) {
        append_loop(chain, map, loop, y);
    }
    return true;
}

// Casts the map's first operand, or passes it on where it has the dtype already.
static bool add_cast(td_context *context, td_chain *chain, td_map *map, td_tensor *y) {
    const td_tensor *x = map->operands[0].tensor;
    if (map->cast_to == x->dtype) {
        *y = *x;
        return true;
    }
    map->arity = 1;
    return add_loop(context, chain, map, NULL, map->cast_to, y);
}

static bool add_cast_of(td_context *context, td_chain *chain, const td_tensor *x, td_dtype dtype,
                        td_tensor *y) {
    const td_tensor given = *x;
    return add_cast(context, chain, &(td_map){.operands = {{"x", &given}}, .cast_to = dtype}, y);
}

bool td_cast(td_context *context, const td_tensor *x, td_dtype dtype, td_tensor *y) {
    td_chain chain;
    td_chain_start(&chain);
    return add_cast_of(context, &chain, x, dtype, y) && td_chain_finish(context, &chain);
}

// A chain carries one value from loop to loop, so the other operands are cast outside it.
static bool cast_operands(td_context *context, td_chain *chain, td_map *map) {
    for (int i = 0; i < map->arity; i++) {
        const td_tensor *operand = map->operands[i].tensor;
        if (operand->dtype == map->compute_in) {
            continue;
        }
        td_tensor *cast = &map->substitutes[i];
        bool joins_chain = td_chain_is_empty(chain) || operand->data == chain->y.data;
        if (!(joins_chain ? add_cast_of(context, chain, operand, map->compute_in, cast)
                          : td_cast(context, operand, map->compute_in, cast))) {
            return false;
        }
        map->operands[i].tensor = cast;
    }
    return true;
}

// Makes `y` the first operand of the map's next loop.
static void feed_back(td_map *map, const td_tensor *y) {
    map->substitutes[0] = *y;
    map->operands[0] = (td_operand){"the result so far", &map->substitutes[0]};
}

// An operand may be the chain's last result, so the chain is finished first.
static bool compare_strings(td_context *context, td_chain *chain, const td_map *map, td_tensor *y) {
    return td_chain_finish(context, chain) && broadcast_shapes(context, map, y) &&
           td_tensor_new(context, TD_BOOL, y->rank, y->shape, y) &&
           td_equal_strings(context, map->operands[0].tensor, map->operands[1].tensor, y);
}

TD_INLINE bool add_map(td_context *context, td_chain *chain, const td_op *op, td_map *map, td_tensor *y) {
    if (map->check && !(td_chain_finish(context, chain) && map->check(context, map))) {
        return false;
    }
    if (map->compute_in != TD_DTYPE_COUNT && !cast_operands(context, chain, map)) {
        return false;
    }
    td_dtype dtype = map->operands[map->arity - 1].tensor->dtype;
    if (dtype == TD_STRING && op == &td_op_equal) {
        return compare_strings(context, chain, map, y);
    }
    map_fn *loop = td_elementwise_loop(context, op, dtype);
    bool casts = map->cast_to != TD_DTYPE_COUNT;
    if (!loop) {
        return casts ? add_cast(context, chain, map, y)
                     : td_fail(context, TD_INTERNAL, "there is no loop for %s", td_dtype_name(dtype));
    }
    const td_elementwise *elementwise = op->data;
    if (!add_loop(context, chain, map, loop, elementwise->gives_bools ? TD_BOOL : dtype, y)) {
        return false;
    }
    if (!casts) {
        return true;
    }
    feed_back(map, y);
    return add_cast(context, chain, map, y);
}

// The chain's last result can only feed the very next loop, so a longer series has to finish the chain first.
static bool add_series(td_context *context, td_chain *chain, const td_node *node, td_map *map, td_tensor *y) {
    const td_values *series = &node->arguments[0].values;
    if (series->count > 2 && !td_chain_finish(context, chain)) {
        return false;
    }
    *y = series->items[0].tensor;
    map->operands[0] = (td_operand){series->items[0].name, &series->items[0].tensor};
    map->arity = 2;
    for (size_t i = 1; i < series->count; i++) {
        void *so_far = i > 1 ? y->data : NULL;
        map->operands[1] = (td_operand){series->items[i].name, &series->items[i].tensor};
        if (!add_map(context, chain, node->op, map, y)) {
            return false;
        }
        td_free(context, so_far == y->data ? NULL : so_far);
        feed_back(map, y);
    }
    return true;
}

// The map is not zeroed as a whole, because that would take longer than a small loop.
static void start_map(const td_node *node, td_map *map) {
    map->arity = 0;
    map->attributes = (map_attributes){0};
    map->compute_in = map->cast_to = TD_DTYPE_COUNT;
    map->check = NULL;
    const td_parameter *parameter = node->op->parameters;
    const td_argument *argument = node->arguments;
    for (size_t attribute = 0; parameter->name; parameter++, argument++) {
        if (parameter->kind == TD_TENSOR) {
            map->operands[map->arity++] = (td_operand){argument->name, &argument->tensor};
        } else if (parameter->kind != TD_TENSORS && attribute < TD_COUNT(map->attributes.values)) {
            map->attributes.values[attribute++] =
                parameter->kind == TD_REAL ? argument->real : (double)argument->integer;
        }
    }
}

bool td_chain_add(td_context *context, td_chain *chain, const td_node *node, td_tensor *y) {
    const td_elementwise *elementwise = node->op->data;
    td_map map;
    start_map(node, &map);
    if (elementwise->prepare && !elementwise->prepare(context, node->arguments, &map)) {
        return false;
    }
    return map.arity > 0 ? add_map(context, chain, node->op, &map, y)
                         : add_series(context, chain, node, &map, y);
}

static bool start_with_view(td_context *context, td_chain *chain, const td_view *view, td_tensor *y) {
    const td_tensor *moved = &view->tensor;
    if (!td_tensor_new(context, moved->dtype, moved->rank, moved->shape, y)) {
        return false;
    }
    chain->has_strides = true;
    add_source(chain, moved);
    for (int axis = 0; axis < moved->rank; axis++) {
        chain->strides[0][moved->rank - 1 - axis] = view->strides[axis];
    }
    chain->y = *y;
    return true;
}

// Transposing what the loops make is the same as transposing all that they read.
static void transpose_sources(td_chain *chain, const td_view *view) {
    int last = view->tensor.rank - 1;
    for (int i = 0; i < chain->source_count; i++) {
        if (!chain->has_strides) {
            find_strides(chain, i);
        }
        int64_t before[TD_MAX_RANK];
        memcpy(before, chain->strides[i], sizeof before);
        for (int axis = 0; axis <= last; axis++) {
            chain->strides[i][last - axis] = before[last - view->axes[axis]];
        }
    }
    chain->has_strides = true;
    chain->y = view->tensor;
}

// Transposing several whole sources would cost more than transposing the result.
static bool has_one_whole_source(const td_chain *chain) {
    int whole = 0;
    for (int i = 0; i < chain->source_count; i++) {
        whole += chain->sources[i].count == chain->y.count;
    }
    return whole <= 1;
}

bool td_chain_add_move(td_context *context, td_chain *chain, const td_node *node, td_view_fn *look,
                       td_tensor *y) {
    const td_tensor *x = &node->arguments[0].tensor;
    td_view view;
    // The loops are not audited for elements that change under them, so the op copies shared memory itself.
    bool joins = x->count >= FEWEST_MOVED && !td_is_shared(context, x) && has_one_whole_source(chain);
    if (joins && !look(context, node, &view)) {
        return false;
    }
    if (!joins || view.tensor.count < FEWEST_MOVED || td_view_is_contiguous(&view)) {
        return td_chain_finish(context, chain) && node->op->run(context, node, y);
    }
    if (td_chain_is_empty(chain)) {
        return start_with_view(context, chain, &view, y);
    }
    transpose_sources(chain, &view);
    *y = chain->y;
    return true;
}

bool td_run_map(td_context *context, const td_node *node, td_tensor *results) {
    td_chain chain;
    td_chain_start(&chain);
    return td_chain_add(context, &chain, node, results) && td_chain_finish(context, &chain);
}
