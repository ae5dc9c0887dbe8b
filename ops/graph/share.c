// Makes a graph's constants ready for many runs at once.
//
// An untyped constant takes the dtype that each run needs. The likely ones are read ahead, so that a run
// neither parses nor converts. Reference counts belong to one thread, so a shared constant has none.
#include "ops/core/bind.h"
#include "ops/graph/graph.h"

#include <string.h>

// A constant of up to this many elements is read ahead in more dtypes.
#define FEW_ELEMENTS 64
#define USUAL_DTYPES (TD_SET(TD_INT32) | TD_SET(TD_INT64) | TD_SET(TD_FLOAT32) | TD_SET(TD_FLOAT64))

typedef struct {
    td_literal base;
    const td_value *original;
    // NULL where it was not read ahead.
    void *data[TD_DTYPE_COUNT];
} ready_literal;

static bool read_ready(td_context *context, const td_literal *base, const char *name, td_dtype dtype,
                       td_tensor *tensor) {
    const ready_literal *ready = (const ready_literal *)base;
    if (!ready->data[dtype]) {
        return bind_read_as(context, name, ready->original, dtype, tensor);
    }
    memcpy(tensor, &ready->original->tensor, td_tensor_used_size(&ready->original->tensor));
    tensor->dtype = dtype;
    tensor->data = ready->data[dtype];
    return true;
}

// A dtype that cannot hold the constant is no fault until a run asks for it.
static bool read_ahead(td_context *context, const td_value *constant, td_dtype dtype, void **data) {
    td_tensor tensor;
    if (bind_read_as(context, "a constant", constant, dtype, &tensor)) {
        *data = tensor.data;
    } else if (context->error.code == TD_INVALID_ARGUMENT) {
        context->error.code = TD_OK;
    }
    return context->error.code == TD_OK;
}

static bool make_ready(td_context *context, td_value *constant, td_dtype_set dtypes) {
    ready_literal *ready = td_allocate_zeroed(context, 1, sizeof *ready + sizeof *constant);
    if (!ready) {
        return false;
    }
    td_value *original = (td_value *)(ready + 1);
    *original = *constant;
    *ready = (ready_literal){.base.read = read_ready, .original = original};
    for (td_dtype dtype = 0; dtype < TD_DTYPE_COUNT; dtype++) {
        if (td_dtype_in(dtype, dtypes) && !read_ahead(context, original, dtype, &ready->data[dtype])) {
            return false;
        }
    }
    constant->literal = &ready->base;
    constant->tensor.data = NULL;
    return true;
}

// The dtypes in which the node will probably read this untyped constant.
static td_dtype_set likely_dtypes(const td_graph *graph, const graph_node *node, const graph_operand *operand,
                                  const td_tensor *constant) {
    td_dtype_set own = TD_SET(constant->dtype);
    td_dtype_set guess = own | (constant->count <= FEW_ELEMENTS ? USUAL_DTYPES : 0);
    if (node->kind != NODE_OP) {
        return guess;
    }
    const td_parameter *parameter = &node->op->parameters[operand->parameter];
    if (parameter->typing == TD_OWN_DTYPE) {
        return TD_SET(bind_nearest_allowed(constant->dtype, parameter->dtypes));
    }
    if (parameter->typing == TD_INDEX_DTYPE) {
        return TD_SET(TD_INT64);
    }
    for (size_t i = 0; i < node->operand_count; i++) {
        td_dtype_set known = graph->values.items[node->operands[i].value].dtypes;
        bool shares = node->op->parameters[node->operands[i].parameter].typing == TD_SHARED_DTYPE;
        if (shares && __builtin_popcount(known) == 1) {
            return own | known;
        }
    }
    return guess | TD_SET(TD_FLOAT32);
}

// What the nodes want of one constant.
typedef struct {
    td_dtype_set dtypes;
    // Its copy in int64, or 0 while it has none.
    td_id as_indices;
} constant_uses;

static bool is_narrow_index(const graph_node *node, const graph_operand *operand, const td_tensor *constant) {
    return node->kind == NODE_OP && node->op->parameters[operand->parameter].typing == TD_INDEX_DTYPE &&
           constant->data && td_dtype_in(constant->dtype, TD_INTEGERS & ~TD_SET(TD_INT64));
}

// The binder would convert typed indices to int64 in every run. It gives `id` itself where they do not fit.
static td_id widen_indices(td_context *context, td_graph *graph, td_id id) {
    const td_value *constant = graph->values.items[id].constant;
    td_value wide = {.tensor = constant->tensor};
    wide.tensor.dtype = TD_INT64;
    wide.tensor.data = NULL;
    wide.tensor.buffer = NULL;
    if (!read_ahead(context, constant, TD_INT64, &wide.tensor.data)) {
        return 0;
    }
    return wide.tensor.data ? td_graph_add_constant(context, graph, &wide) : id;
}

static bool survey_node(td_context *context, td_graph *graph, const graph_node *node, constant_uses *uses) {
    for (size_t i = 0; i < node->operand_count; i++) {
        graph_operand *operand = &node->operands[i];
        const td_value *constant = graph->values.items[operand->value].constant;
        constant_uses *use = &uses[operand->value];
        if (!constant || operand->is_bound) {
            continue;
        }
        if (td_value_is_untyped(constant)) {
            use->dtypes |= likely_dtypes(graph, node, operand, &constant->tensor);
        } else if (is_narrow_index(node, operand, &constant->tensor)) {
            use->as_indices =
                use->as_indices ? use->as_indices : widen_indices(context, graph, operand->value);
            operand->value = use->as_indices;
        }
        if (!operand->value) {
            return false;
        }
    }
    return true;
}

// An op may return a view of a list that is bound to it.
static void share_attributes(const graph_node *node) {
    for (size_t i = 0; i < node->parameter_count; i++) {
        node->arguments[i].tensor.buffer = NULL;
    }
}

bool graph_share_constants(td_context *context, td_graph *graph) {
    size_t count = graph->values.count;
    constant_uses *uses = td_allocate_zeroed(context, count, sizeof *uses);
    for (size_t at = 0; uses && at < graph->nodes.count; at++) {
        share_attributes(&graph->nodes.items[at]);
        if (!survey_node(context, graph, &graph->nodes.items[at], uses)) {
            return false;
        }
    }
    for (size_t id = 1; uses && id < count; id++) {
        // The graph made this copy, so it may change it.
        td_value *constant = (td_value *)graph->values.items[id].constant;
        if (constant) {
            constant->tensor.buffer = NULL;
        }
        if (constant && uses[id].dtypes && !make_ready(context, constant, uses[id].dtypes)) {
            return false;
        }
    }
    td_free(context, uses);
    return uses != NULL;
}
