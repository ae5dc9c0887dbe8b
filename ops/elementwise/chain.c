#include "ops/elementwise/chain.h"

#include "ops/core/axes.h"

#include <inttypes.h>

static bool refuse(td_context *context, const td_operand *a, const td_operand *b, int back) {
    return td_invalid(context,
                      "%s has shape %s and %s has shape %s, which do not broadcast: axis %d is %" PRId64
                      " in one and %" PRId64 " in the other, but must be the same or 1; shapes line up at "
                      "their ends, and unsqueeze adds axes",
                      a->name, td_tensor_shape_text(&a->tensor).text, b->name,
                      td_tensor_shape_text(&b->tensor).text, -1 - back, td_size_from_end(&a->tensor, back),
                      td_size_from_end(&b->tensor, back));
}

static bool describe_result(td_context *context, const td_map *map, td_tensor *y) {
    const td_operand *operands = map->operands;
    int rank = 0;
    for (int i = 0; i < map->arity; i++) {
        rank = TD_MAX(rank, operands[i].tensor.rank);
    }
    int64_t shape[TD_MAX_RANK] = {0};
    for (int back = 0; back < rank; back++) {
        const td_operand *decider = operands;
        for (int i = 1; i < map->arity; i++) {
            int64_t known = td_size_from_end(&decider->tensor, back),
                    size = td_size_from_end(&operands[i].tensor, back);
            if (known == 1) {
                decider = &operands[i];
            } else if (size != 1 && size != known) {
                return refuse(context, decider, &operands[i], back);
            }
        }
        shape[rank - 1 - back] = td_size_from_end(&decider->tensor, back);
    }
    return td_tensor_describe(context, map->dtype, rank, shape, y);
}

bool td_chain_finish(td_context *context, td_chain *chain) {
    bool computed = chain->loop_count == 0 || td_broadcast(context, chain);
    for (int i = 0; i < chain->source_count; i++) {
        td_release(context, chain->sources[i].buffer);
    }
    td_chain_start(chain);
    return computed;
}

// A result with more elements would repeat the work of the loops before it.
static bool can_continue(const td_chain *chain, const td_map *map, const td_tensor *y) {
    return chain->loop_count > 0 && chain->loop_count < BROADCAST_LOOPS &&
           chain->source_count + map->arity - 1 <= BROADCAST_SOURCES && y->count == chain->y.count;
}

// Every result has its memory from the start, so one that is too large fails in its own op.
static bool place_result(td_context *context, td_chain *chain, const td_map *map, td_tensor *y) {
    if (can_continue(chain, map, y)) {
        if (td_tensor_bytes(y) == td_tensor_bytes(&chain->y)) {
            y->data = chain->y.data;
            y->buffer = chain->y.buffer;
            return true;
        }
        if (td_tensor_new(context, y->dtype, y->rank, y->shape, y)) {
            return true;
        }
        if (context->error.code != TD_TOO_LARGE) {
            return false;
        }
        context->error.code = TD_OK; // It may fit once the chain lets go of its sources.
    }
    return td_chain_finish(context, chain) && td_tensor_new(context, y->dtype, y->rank, y->shape, y);
}

static void append_loop(td_chain *chain, const td_map *map, const td_tensor *y) {
    const void *previous = chain->loop_count > 0 ? chain->y.data : NULL;
    broadcast_loop *loop = &chain->loops[chain->loop_count++];
    *loop = (broadcast_loop){map->loop, map->operands[0].tensor.dtype, map->dtype, {0}};
    for (int i = 0; i < map->arity; i++) {
        const td_tensor *operand = &map->operands[i].tensor;
        if (operand->data == previous) {
            loop->operands[i] = BROADCAST_PREVIOUS;
            continue;
        }
        loop->operands[i] = chain->source_count;
        chain->sources[chain->source_count++] = *operand;
        td_retain(operand->buffer);
    }
    chain->y = *y;
}

bool td_chain_add(td_context *context, td_chain *chain, const td_node *node, td_tensor *y) {
    const td_elementwise *elementwise = node->op->data;
    td_map map = {0};
    if (!elementwise->map(context, node->arguments, &map)) {
        return false;
    }
    if (!map.loop && map.dtype == map.operands[0].tensor.dtype) {
        *y = map.operands[0].tensor;
        return true;
    }
    if (map.check && !(td_chain_finish(context, chain) && map.check(context, &map))) {
        return false;
    }
    if (!describe_result(context, &map, y) || !place_result(context, chain, &map, y)) {
        return false;
    }
    if (y->count > 0) {
        append_loop(chain, &map, y);
    }
    return true;
}

bool td_run_map(td_context *context, const td_node *node, td_tensor *results) {
    td_chain chain;
    td_chain_start(&chain);
    return td_chain_add(context, &chain, node, results) && td_chain_finish(context, &chain);
}
