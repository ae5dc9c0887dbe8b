// A node whose operands are all constant runs once, at planning, and its results become constants.
#include "ops/graph/graph.h"

// A result is kept only up to this size, since it would hold its memory for as long as the graph is served.
#define ALWAYS_KEPT ((size_t)1 << 20)
#define MOST_GROWTH 8

typedef struct {
    td_graph *graph;
    graph_run run;
    // By value: whether folding made it, and whether a node that stays reads it.
    bool *is_folded;
    bool *is_kept;
} folding;

// A fault in a constant that folding made is left for the run to report, as it would without folding.
static bool forgive(td_context *context) {
    td_code code = context->error.code;
    if (code == TD_INVALID_ARGUMENT || code == TD_TOO_LARGE) {
        context->error.code = TD_OK;
    }
    return context->error.code == TD_OK;
}

static bool bind_folded_attributes(td_context *context, const td_graph *graph, graph_node *node) {
    for (size_t i = 0; node->kind == NODE_OP && i < node->operand_count; i++) {
        if (!graph_bind_constant(context, graph, node, &node->operands[i]) && !forgive(context)) {
            return false;
        }
    }
    return true;
}

static size_t size_of(const td_value *value) {
    return value->word ? 0 : td_tensor_bytes(&value->tensor);
}

// False unless all operands are constant.
static bool find_size_limit(const td_graph *graph, const graph_node *node, size_t *limit) {
    *limit = ALWAYS_KEPT;
    for (size_t i = 0; i < node->operand_count; i++) {
        const td_value *constant = graph->values.items[node->operands[i].value].constant;
        if (!constant) {
            return false;
        }
        *limit += MOST_GROWTH * size_of(constant);
    }
    return node->kind != NODE_SIGNATURE || !graph_fits_in_run(node->signature);
}

static bool run_within(folding *fold, graph_node *node, size_t limit) {
    for (td_id i = 0; i < node->result_count; i++) {
        fold->graph->values.items[node->first_result + i].slot = i;
    }
    node->is_chained = false;
    if (!graph_run_node(&fold->run, node)) {
        td_chain_start(&fold->run.chain);
        return false;
    }
    size_t size = 0;
    for (size_t i = 0; i < node->result_count; i++) {
        size += size_of(&fold->run.slots[i]);
    }
    return size <= limit;
}

// Gives the node's results, which hold a reference each. NULL, with no error, where the node must stay.
static td_value *try_folding(td_context *context, folding *fold, graph_node *node) {
    size_t limit;
    if (graph_model_of(node) || !find_size_limit(fold->graph, node, &limit)) {
        return NULL;
    }
    td_scope scope = td_scope_open(context);
    fold->run.slots = td_allocate(context, node->result_count, sizeof(td_value));
    if (fold->run.slots && run_within(fold, node, limit)) {
        return fold->run.slots;
    }
    td_scope_discard(context, scope);
    (void)forgive(context);
    return NULL;
}

// A list that is bound to a node points into its constant, so only what no remaining node reads can go.
static void release_dead_operands(td_context *context, const folding *fold, const graph_node *node,
                                  size_t position) {
    for (size_t i = 0; i < node->operand_count; i++) {
        td_id id = node->operands[i].value;
        graph_value *value = &fold->graph->values.items[id];
        if (fold->is_folded[id] && !fold->is_kept[id] && value->last_use == position) {
            fold->is_folded[id] = false;
            td_release(context, value->constant->tensor.buffer);
        }
    }
}

static bool fold_nodes(td_context *context, folding *fold) {
    td_graph *graph = fold->graph;
    size_t staying = 0;
    for (size_t at = 0; at < graph->nodes.count; at++) {
        graph_node *node = &graph->nodes.items[at];
        td_value *results =
            bind_folded_attributes(context, graph, node) ? try_folding(context, fold, node) : NULL;
        if (context->error.code != TD_OK) {
            return false;
        }
        for (td_id i = 0; results && i < node->result_count; i++) {
            graph->values.items[node->first_result + i].constant = &results[i];
            fold->is_folded[node->first_result + i] = true;
        }
        for (size_t i = 0; !results && i < node->operand_count; i++) {
            fold->is_kept[node->operands[i].value] = true;
        }
        release_dead_operands(context, fold, node, at + 1);
        if (!results) {
            graph->nodes.items[staying++] = *node;
        }
    }
    graph->nodes.count = staying;
    return true;
}

bool graph_fold(td_context *context, td_graph *graph) {
    size_t count = graph->values.count;
    folding fold = {.graph = graph, .is_folded = td_allocate_zeroed(context, 2 * count, sizeof(bool))};
    if (!fold.is_folded || !graph_run_start(context, graph, 0, &fold.run)) {
        return false;
    }
    fold.is_kept = fold.is_folded + count;
    graph_find_last_uses(graph);
    if (!fold_nodes(context, &fold)) {
        return false;
    }
    for (size_t id = 0; id < count; id++) {
        const graph_value *value = &graph->values.items[id];
        if (fold.is_folded[id]) {
            (value->last_use ? td_scope_adopt : td_release)(context, value->constant->tensor.buffer);
        }
    }
    td_free(context, fold.is_folded);
    return true;
}
