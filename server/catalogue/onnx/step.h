// What the table of operators works with: one node's arguments, and ways to add steps.
//
// Nothing here does any work once the error is set, so a translation nests its calls without checking each.
// The value 0 stands for a failure and for an absent argument alike.
#ifndef SERVER_CATALOGUE_ONNX_STEP_H
#define SERVER_CATALOGUE_ONNX_STEP_H

#include "server/catalogue/onnx/reader.h"

typedef struct {
    td_context *context;
    td_graph *graph;
    const onnx_use *use;
    int64_t opset;
    // The inputs under the names in the node's row, then the attributes under theirs in lower case.
    td_links arguments;
} onnx_step;

// Gives the node's first output, and must use up all arguments.
typedef td_id onnx_translate_fn(onnx_step *step);

// The inputs of such an op are x0, x1 and so on.
#define ONNX_SERIES "x0"

struct onnx_operator {
    const char *type;
    // The first opset from which on the row is right.
    int since;
    // What step_finish runs. It is NULL for an op that is made of others.
    const char *op;
    const char *inputs[5];
    // NULL stands for step_finish.
    onnx_translate_fn *translate;
};

// Runs the row's op on the arguments that are left, and sets all outputs but the first, which it gives.
td_id step_finish(onnx_step *step);

// Adds a step, and gives its first result: `STEP_RUN(step, "add", {"a", x}, {"b", y})`.
td_id step_run(onnx_step *step, const td_op *op, td_link *links, size_t count);
#define STEP_RUN_OP(step, op, ...)                                                                           \
    step_run(step, op, (td_link[]){__VA_ARGS__}, TD_COUNT(((td_link[]){__VA_ARGS__})))
#define STEP_RUN(step, name, ...) STEP_RUN_OP(step, td_op_find(name), __VA_ARGS__)

td_id step_peek(const onnx_step *step, const char *name);
// Removes the argument, and gives it.
td_id step_take(onnx_step *step, const char *name);
// The same for one that must be there.
td_id step_require(onnx_step *step, const char *name);
// Takes an attribute that is one number.
double step_take_number(onnx_step *step, const char *name, double fallback);
// Adds an argument unless it is there already. A translation may add up to STEP_SPARE_ARGUMENTS.
void step_default(onnx_step *step, const char *name, td_id value);
#define STEP_SPARE_ARGUMENTS 4

// NULL unless the value is a tensor that is known now.
const td_tensor *step_known(const onnx_step *step, td_id value);
bool step_word_is(const onnx_step *step, const char *name, const char *word);

// Constants. An integer is int64, and a number is untyped, so it takes the dtype of the operand beside it.
td_id step_integer(onnx_step *step, int64_t integer);
td_id step_number(onnx_step *step, double number);
td_id step_word(onnx_step *step, const char *word);

// The value in the dtype of `model`.
td_id step_cast_like(onnx_step *step, td_id value, td_id model);

// small_ops.c. Their arguments are x and axis, and x and model.
extern const td_op onnx_flatten_op, onnx_cast_like_op;

// versions.c: ops whose meaning changed with the opset, or differs from that of tensord's op.
onnx_translate_fn onnx_clip, onnx_grid_sample, onnx_image_decoder, onnx_max_pool, onnx_non_max_suppression,
    onnx_one_hot, onnx_pad, onnx_reduce, onnx_reduce_floats, onnx_resize, onnx_roi_align, onnx_softmax,
    onnx_split, onnx_upsample;

// compositions.c: ops that are made of others.
onnx_translate_fn onnx_cast_like, onnx_center_crop_pad, onnx_constant, onnx_eye_like, onnx_flatten, onnx_gemm,
    onnx_global_pool, onnx_identity, onnx_mean, onnx_non_zero, onnx_size, onnx_sum;

// layers.c
onnx_translate_fn onnx_gelu, onnx_hard_sigmoid, onnx_hard_swish, onnx_layer_normalization;

#endif
