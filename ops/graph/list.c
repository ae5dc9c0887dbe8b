// A list that holds references, as in "shape": ["$n", 2]. Its op is in no registry.
#include "ops/core/bind.h"
#include "ops/graph/graph.h"

static bool join(td_context *context, const td_node *node, td_tensor *results) {
    const td_values *items = &node->arguments->values;
    int64_t length = 0;
    for (size_t i = 0; i < items->count; i++) {
        const td_value *item = &items->items[i];
        if (!bind_is_list(&item->tensor) || item->tensor.count > (size_t)TD_MAX_INTEGERS) {
            return td_invalid(context, "%s has shape %s, but an item is an integer or a list of up to %d",
                              item->name, td_tensor_shape_text(&item->tensor).text, TD_MAX_INTEGERS);
        }
        length += (int64_t)item->tensor.count;
    }
    if (!td_tensor_new(context, TD_INT64, 1, &length, results)) {
        return false;
    }
    int64_t *out = results->data;
    for (size_t i = 0; i < items->count; i++) {
        const td_tensor *item = &items->items[i].tensor;
        for (size_t at = 0; at < item->count; at++) {
            *out++ = ((const int64_t *)item->data)[at];
        }
    }
    return true;
}

static const td_op list_op = {
    .name = "list",
    .parameters =
        (const td_parameter[]){{.name = "x", .kind = TD_TENSORS, .typing = TD_INDEX_DTYPE, .is_list = true},
                               {0}},
    .results = (const td_result[]){{.name = "y", .dtypes = TD_SET(TD_INT64)}, {0}},
    .flags = TD_GIVES_UNTYPED,
    .run = join,
};

td_id td_graph_add_list(td_context *context, td_graph *graph, td_links items, const td_step *step) {
    graph_operand *operands = td_allocate(context, items.count, sizeof *operands);
    if (!operands) {
        return 0;
    }
    for (size_t i = 0; i < items.count; i++) {
        operands[i] =
            (graph_operand){.value = items.items[i].value, .place = (uint32_t)i, .name = items.items[i].name};
    }
    return graph_add_node(context, graph,
                          (graph_node){.kind = NODE_OP,
                                       .op = &list_op,
                                       .operands = operands,
                                       .operand_count = items.count,
                                       .result_count = 1,
                                       .origin = {.label = step->label},
                                       .is_optional = step->is_optional});
}
