// Steps that a model server computes. A run pauses at each, and its caller brings the outputs.
#ifndef TENSORD_MODEL_H
#define TENSORD_MODEL_H

#include "tensord/graph.h"

typedef struct td_model {
    const char *name;
    // NULL leaves the choice to the server.
    const char *version;
    // Only their names count. With no outputs, the step's result is the model's only one.
    td_links inputs, outputs;
} td_model;

// The op for a step that calls the model. It borrows `model`, whose inputs must be the step's, in their
// order, by the time of a run.
TD_CHECKED const td_op *td_model_op(td_context *context, const td_model *model);

typedef struct {
    const td_model *const *items;
    size_t count;
} td_models;

// The models that an op calls, in nested pipelines too, with each name and version once. An op that has any
// runs as a td_run, and not through td_op_call.
td_models td_op_models(const td_op *op);

// A call of a planned graph that has models. All of it is in the context, so any thread may go on with it.
typedef struct td_run td_run;

// What a paused run waits for. The tensors last until td_run_drop_question.
typedef struct {
    const td_model *model;
    td_values inputs;
} td_question;

// The inputs must last until the run ends.
TD_CHECKED td_run *td_run_start(td_context *context, const td_op *op, const td_values *inputs);

// Runs up to the next model's step and sets `question`. At the end its `model` is NULL instead, and the
// results are appended as by td_op_call.
TD_CHECKED bool td_run_advance(td_run *self, td_question *question, td_values *results);

// Lets go of the question's tensors, and of all else that only the paused step needed. It may be called
// again.
void td_run_drop_question(td_run *self);

// Follows td_run_drop_question. It retains the tensors, one for each of the step's results.
void td_run_answer(td_run *self, const td_tensor *outputs);

// Puts the paused step before the context's error.
void td_run_blame(const td_run *self);

#endif
