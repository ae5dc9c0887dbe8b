// What the builder, the planner and the runner share.
#ifndef OPS_GRAPH_GRAPH_H
#define OPS_GRAPH_GRAPH_H

#include "ops/core/fusion.h"
#include "ops/elementwise/chain.h"
#include "tensord/model.h"

typedef struct {
    // NULL where only a run knows it. One that is not filled is absent.
    const td_value *constant;
    // The position, from 1, of the graph's argument that it stands for. Else 0.
    uint32_t argument;
    // It is typed, with one of these dtypes. 0 where that is not known.
    td_dtype_set dtypes;
    // From the planner: the position, from 1, of the last node that reads it, and its place in a run.
    uint32_t last_use;
    uint32_t slot;
} graph_value;

typedef struct {
    td_id value;
    // The index of the op's parameter, and the position among that parameter's values if it takes many.
    uint32_t parameter;
    uint32_t place;
    // It is a constant attribute, and the node's arguments hold it already.
    bool is_bound;
    // What errors call it.
    const char *name;
} graph_operand;

// The step that a node comes from. If that step is an inlined graph, `inner` says where in that graph.
typedef struct graph_origin {
    td_label label;
    const char *graph_name;
    const struct graph_origin *inner;
} graph_origin;

// The signature of one argument or result.
typedef struct {
    const char *name;
    bool is_result;
    // The dtype `image`: uint8 pixels, or the files that hold them.
    bool is_image;
    td_dtype_set dtypes;
    const td_declared_shape *shape;
    bool compares_names;
    // For each axis whose size has a name, the number of that name.
    uint32_t named_sizes[TD_MAX_RANK];
} graph_signature;

typedef enum {
    NODE_OP,
    // Gives its first operand, or the second where the first is absent.
    NODE_DEFAULT,
    // Gives its operand, fitted to a signature.
    NODE_SIGNATURE,
} node_kind;

typedef struct {
    node_kind kind;
    const td_op *op;
    const graph_signature *signature;
    // Each inlined graph has named sizes of its own, which start at this number.
    size_t first_named_size;
    graph_operand *operands;
    size_t operand_count;
    // The results are the values from this one on.
    td_id first_result;
    size_t result_count;
    // The op's arguments, as far as they are the same in every run.
    td_argument *arguments;
    size_t parameter_count;
    graph_origin origin;
    // Where an operand is absent it does not run, and its results are absent.
    bool is_optional;
    // It and the next node can run as one pass, and only that one's loop reads its result.
    bool is_chained;
    // For a slice or a transposition that is part of such a pass. Else NULL.
    td_view_fn *view;
    // The rule by which it may run as one with a later node, or NULL. The nodes between pass its result on.
    const td_fusion *fusion;
    size_t steps_to_consumer;
    // What the rule made of its constants, or NULL. A copy in another graph keeps it.
    const void *prepared;
} graph_node;

// A growing array of `type`.
#define GRAPH_LIST(type)                                                                                     \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

struct td_graph {
    td_op op;
    // Value 0 is unused.
    GRAPH_LIST(graph_value) values;
    // In the order in which they run.
    GRAPH_LIST(graph_node) nodes;
    // Each of these two pairs goes in step.
    GRAPH_LIST(td_parameter) parameters;
    GRAPH_LIST(td_id) argument_values;
    GRAPH_LIST(td_result) results;
    GRAPH_LIST(td_id) result_values;
    // Those of inlined graphs have no name here.
    GRAPH_LIST(const char *) size_names;
    GRAPH_LIST(const td_model *) models;
    size_t step_count, max_steps;
    bool has_relaxed_shapes;
    // What a run allocates.
    size_t slot_count, most_parameters, most_results;
};

// What a named size has come to in a run, and where. `source` is NULL until then.
typedef struct {
    int64_t size;
    const char *source;
} named_size;

// All that changes from call to call.
typedef struct {
    td_context *context;
    const td_graph *graph;
    // A slot holds one reference to its tensor's buffer.
    td_value *slots;
    td_argument *arguments;
    td_tensor *results;
    named_size *sizes;
    td_chain chain;
    // The nodes up to this one have run as one, and `results` holds its results. Else NULL.
    const graph_node *fused_consumer;
} graph_run;

td_run_fn graph_refuse_model;

// NULL unless the node is a model's step.
static inline const td_model *graph_model_of(const graph_node *node) {
    return node->kind == NODE_OP && node->op->run == graph_refuse_model ? node->op->data : NULL;
}

static inline const td_value *graph_value_of(const graph_run *run, td_id id) {
    const graph_value *value = &run->graph->values.items[id];
    return value->constant ? value->constant : &run->slots[value->slot];
}

static inline td_value *graph_result_slot(const graph_run *run, const graph_node *node, size_t result) {
    return &run->slots[run->graph->values.items[node->first_result + result].slot];
}

// Gives the items with room for one more, or NULL.
void *graph_reserve(td_context *context, void *items, size_t count, size_t *capacity, size_t item_size);

// Appends an item, and is false on failure. Earlier pointers into the list become invalid.
#define GRAPH_APPEND(context, list, ...)                                                                     \
    (((list).items =                                                                                         \
          graph_reserve(context, (list).items, (list).count, &(list).capacity, sizeof *(list).items)) &&     \
     ((list).items[(list).count++] = (__VA_ARGS__), true))

// Appends the node, which has its kind, operands, origin and number of results, and gives its first result.
TD_CHECKED td_id graph_add_node(td_context *context, td_graph *graph, graph_node node);

// Adds the model to the graph's list, unless its name and version are there.
TD_CHECKED bool graph_note_model(td_context *context, td_graph *graph, const td_model *model);

// Binds the operand now if it is a constant attribute.
TD_CHECKED bool graph_bind_constant(td_context *context, const td_graph *graph, graph_node *node,
                                    graph_operand *operand);

td_dtype_set graph_infer_dtypes(const td_graph *graph, const graph_node *node, size_t result);

// Each adds a node like `pattern` for the value, unless the outcome is known already, and gives the outcome.
TD_CHECKED td_id graph_add_default(td_context *context, td_graph *graph, const graph_node *pattern,
                                   td_id value, td_id fallback);
TD_CHECKED td_id graph_add_signature(td_context *context, td_graph *graph, const graph_node *pattern,
                                     td_id value);

// Gives `pattern` a signature, unless nothing is declared.
TD_CHECKED bool graph_declare(td_context *context, td_graph *graph, graph_signature declared,
                              graph_node *pattern);

// Whether a run must fit the value even where it is constant.
bool graph_fits_in_run(const graph_signature *signature);

// `sizes` is NULL outside a run. Named sizes are then not compared, and strings do not become images.
TD_CHECKED bool graph_fit(td_context *context, const graph_signature *signature, const char *name,
                          named_size *sizes, td_value *value);

// Copies the nodes of the step's op, which is a graph, and sets the values of `results`.
TD_CHECKED bool graph_inline(td_context *context, td_graph *graph, const td_step *step,
                             const graph_operand *operands, td_links results);

void graph_find_last_uses(td_graph *graph);

// Replaces the nodes whose operands are all constant by their results.
TD_CHECKED bool graph_fold(td_context *context, td_graph *graph);

// Converts constants ahead to the dtypes that runs will ask for, and frees them of their reference counts.
TD_CHECKED bool graph_share_constants(td_context *context, td_graph *graph);

// It needs the last uses, and the nodes in their final order.
void graph_find_fusions(td_graph *graph);
TD_CHECKED bool graph_prepare_fusions(td_context *context, td_graph *graph);

// Sets `fused_consumer` if the producer's rule suits this run's arguments.
TD_CHECKED bool graph_try_fusion(graph_run *run, const graph_node *producer);

// Fills the slots of a node up to `fused_consumer`.
void graph_finish_fused(graph_run *run, const graph_node *node);

// Fills the run's `arguments` for an op's node.
TD_CHECKED bool graph_bind_operands(graph_run *run, const graph_node *node);

// Prepares a run with that many slots.
TD_CHECKED bool graph_run_start(td_context *context, const td_graph *graph, size_t slot_count,
                                graph_run *run);

// Puts the node's results into their slots.
TD_CHECKED bool graph_run_node(graph_run *run, const graph_node *node);

void graph_take_arguments(const graph_run *run, const td_argument *arguments);
bool graph_is_skipped(const graph_run *run, const graph_node *node);

// Each lets go of those values of the node at this index that no later node reads.
void graph_release_results(const graph_run *run, size_t at);
void graph_release_operands(const graph_run *run, size_t at);

// Reads the graph's results, whose buffers pass to the caller's scope.
TD_CHECKED bool graph_hand_over(const graph_run *run, td_tensor *results);

void graph_blame(td_error *error, const graph_origin *origin);

td_run_fn graph_run_all;

#endif
