// A graph of ops that looks like any other op. A reader builds it from values and steps, which go by number.
//
// All functions allocate in the caller's scope, and borrow the names that they are given.
#ifndef TENSORD_GRAPH_H
#define TENSORD_GRAPH_H

#include "tensord/op.h"

typedef struct td_graph td_graph;

// The number of a value. A function that fails gives 0, with the error set.
typedef uint32_t td_id;

// A value, under the name by which a step takes it or returns it.
typedef struct {
    const char *name;
    td_id value;
} td_link;

typedef struct {
    td_link *items;
    size_t count;
} td_links;

// What errors call a step: its name, or else its number, from 1.
typedef struct {
    const char *name;
    size_t number;
    // Advice that follows the step's errors, or NULL.
    const char *hint;
} td_label;

typedef struct {
    // A planned graph is inlined, and must outlive this one.
    const td_op *op;
    td_links inputs;
    td_label label;
    // For an op whose results depend on its arguments. With 0, its constant attributes must tell.
    size_t result_count;
    // A run skips it where an input is absent, and its results are then absent too. Not for a graph.
    bool is_optional;
} td_step;

// `max_steps` includes the steps of the graphs that are inlined.
TD_CHECKED td_graph *td_graph_new(td_context *context, const char *name, size_t max_steps);

// Makes the signatures that follow as lenient as ONNX Runtime is: the name of a size only describes it, and
// so does a shape of rank 0.
void td_graph_relax_shapes(td_graph *graph);

// Of `declared` it uses the name, the summary, `optional`, `fallback`, and the signature: a shape, and
// one dtype. `fallback_value` is for calls that leave it out, and may be NULL.
TD_CHECKED td_id td_graph_add_argument(td_context *context, td_graph *graph, const td_parameter *declared,
                                       const td_value *fallback_value);

TD_CHECKED td_id td_graph_add_constant(td_context *context, td_graph *graph, const td_value *constant);

// NULL where only a run knows the value.
const td_value *td_graph_constant(const td_graph *graph, td_id value);

// The value has one of these dtypes in every run. 0 where that is not known, or where it may be untyped.
td_dtype_set td_graph_dtypes(const td_graph *graph, td_id value);

// For a reader that knows more of a step's result than the op's descriptor tells.
void td_graph_promise_dtypes(td_graph *graph, td_id value, td_dtype_set dtypes);

// Checks the inputs' names and the constant attributes. Errors lack the label; see td_blame_step.
TD_CHECKED bool td_graph_add_step(td_context *context, td_graph *graph, const td_step *step,
                                  td_links *results);

// Joins integers, or lists of them, to one untyped list for that step.
TD_CHECKED td_id td_graph_add_list(td_context *context, td_graph *graph, td_links items, const td_step *step);

// A graph within a step of another. Set `graph` to a new one, and zero the rest.
typedef struct {
    td_graph *graph;
    struct {
        td_id *items;
        size_t count, capacity;
    } captured;
} td_branch;

// Gives the number in the branch of a value of the graph around it. A branch has no other arguments.
TD_CHECKED td_id td_graph_capture(td_context *context, const td_graph *graph, td_branch *branch, td_id value);

// Adds a step that runs the first branch if `condition` is true, and else the second. Both are planned, and
// have the same number of results. It gives the first of its results, whose numbers follow each other.
TD_CHECKED td_id td_graph_add_choice(td_context *context, td_graph *graph, td_id condition,
                                     const td_branch branches[2], td_label label);

// Makes a call fail unless the value has the declared dtype and shape, and gives the value after that check.
TD_CHECKED td_id td_graph_check_result(td_context *context, td_graph *graph, const td_result *declared,
                                       td_id value);

// The declared dtype and shape only describe it.
TD_CHECKED bool td_graph_add_result(td_context *context, td_graph *graph, const td_result *declared,
                                    td_id value);

// Ends the building. Jobs of other contexts may run a shared graph side by side, as long as its own context
// lasts. Only a shared graph has its constants folded, since one that runs once would gain nothing.
TD_CHECKED td_op *td_graph_plan(td_context *context, td_graph *graph, bool is_shared);

// Puts the label before the error, and its hint after it.
void td_blame_step(td_error *error, td_label label);

#endif
