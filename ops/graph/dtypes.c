// What is known of a result's dtype before any call.
#include "ops/core/bind.h"
#include "ops/graph/graph.h"

static td_dtype_set dtypes_of(const td_graph *graph, const graph_operand *operand) {
    return graph->values.items[operand->value].dtypes;
}

static bool decides(const td_op *op, const graph_operand *operand, const td_parameter *source,
                    size_t result) {
    const td_parameter *parameter = &op->parameters[operand->parameter];
    if (source->typing == TD_SHARED_DTYPE || source->typing == TD_FOLLOWS_DTYPE) {
        return parameter->typing == TD_SHARED_DTYPE;
    }
    return parameter == source && (source->kind != TD_ANYTHING || operand->place == result);
}

static td_dtype_set named_dtypes(const graph_node *node, const td_parameter *source) {
    size_t index = (size_t)(source - node->op->parameters);
    for (size_t i = 0; i < node->operand_count; i++) {
        if (node->operands[i].parameter == index && !node->operands[i].is_bound) {
            return source->dtypes;
        }
    }
    const td_argument *argument = &node->arguments[index];
    return argument->present || source->fallback ? TD_SET(argument->integer) : source->dtypes;
}

static td_dtype_set infer_for_op(const td_graph *graph, const graph_node *node, size_t result) {
    const td_op *op = node->op;
    const td_result *described = &op->results[op->name_results ? 0 : result];
    const td_parameter *source = td_result_source(op, described);
    if (!source) {
        return op->flags & TD_GIVES_UNTYPED ? 0 : described->dtypes;
    }
    if (source->kind == TD_DTYPE) {
        return named_dtypes(node, source);
    }
    for (size_t i = 0; i < node->operand_count; i++) {
        td_dtype_set known = dtypes_of(graph, &node->operands[i]);
        if (known && decides(op, &node->operands[i], source, result)) {
            return source->dtypes && (known & source->dtypes) ? known & source->dtypes : known;
        }
    }
    return op->flags & TD_MOVES ? 0 : source->dtypes;
}

td_dtype_set graph_infer_dtypes(const td_graph *graph, const graph_node *node, size_t result) {
    if (node->kind == NODE_OP) {
        return infer_for_op(graph, node, result);
    }
    td_dtype_set first = dtypes_of(graph, node->operands);
    if (node->kind == NODE_SIGNATURE) {
        return node->signature->dtypes ? node->signature->dtypes : first;
    }
    td_dtype_set second = dtypes_of(graph, &node->operands[1]);
    return first && second ? first | second : 0;
}

td_dtype_set td_graph_dtypes(const td_graph *graph, td_id value) {
    return graph->values.items[value].dtypes;
}

void td_graph_promise_dtypes(td_graph *graph, td_id value, td_dtype_set dtypes) {
    graph->values.items[value].dtypes = dtypes;
}
