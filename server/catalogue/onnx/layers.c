// Activations and a normalisation that PyTorch exports as single nodes at new opsets, made of other ops.
#include "server/catalogue/onnx/step.h"

#include <math.h>

#define GELU_CUBIC_FACTOR 0.044715
// As TensorProto numbers it.
#define STASH_FLOAT32 1

static td_id with_number(onnx_step *step, const char *op, td_id x, double number) {
    return STEP_RUN(step, op, {"a", x}, {"b", step_number(step, number)});
}

static td_id product(onnx_step *step, td_id a, td_id b) {
    return STEP_RUN(step, "mul", {"a", a}, {"b", b});
}

static td_id tanh_for_erf(onnx_step *step, td_id x) {
    td_id cubic = with_number(step, "mul", product(step, product(step, x, x), x), GELU_CUBIC_FACTOR);
    td_id sum = STEP_RUN(step, "add", {"a", cubic}, {"b", x});
    return STEP_RUN(step, "tanh", {"x", with_number(step, "mul", sum, sqrt(M_2_PI))});
}

td_id onnx_gelu(onnx_step *step) {
    td_id x = step_require(step, "x");
    bool approximates = step_word_is(step, "approximate", "tanh");
    if (approximates || step_word_is(step, "approximate", "none")) {
        step_take(step, "approximate");
    }
    td_id curve = approximates ? tanh_for_erf(step, x)
                               : STEP_RUN(step, "erf", {"x", with_number(step, "mul", x, M_SQRT1_2)});
    return product(step, with_number(step, "mul", with_number(step, "add", curve, 1), 0.5), x);
}

static td_id ramp(onnx_step *step, td_id x, double slope, double offset) {
    td_id line = with_number(step, "add", with_number(step, "mul", x, slope), offset);
    return STEP_RUN(step, "clip", {"x", line}, {"min", step_number(step, 0)}, {"max", step_number(step, 1)});
}

td_id onnx_hard_sigmoid(onnx_step *step) {
    double alpha = step_take_number(step, "alpha", 0.2), beta = step_take_number(step, "beta", 0.5);
    return ramp(step, step_require(step, "x"), alpha, beta);
}

td_id onnx_hard_swish(onnx_step *step) {
    td_id x = step_require(step, "x");
    return product(step, ramp(step, x, 1.0 / 6, 0.5), x);
}

// The axes from `first` to the last, both counted from the same end.
static td_id axes_from(onnx_step *step, td_id x, double first) {
    td_id limit = step_integer(step, 0);
    if (first >= 0) {
        td_id shape = STEP_RUN(step, "shape", {"x", x});
        limit = STEP_RUN(step, "squeeze", {"x", STEP_RUN(step, "shape", {"x", shape})});
    }
    td_id start = step_integer(step, (int64_t)fmax(-TD_MAX_RANK - 1, fmin(first, TD_MAX_RANK)));
    return STEP_RUN(step, "range", {"start", start}, {"limit", limit}, {"delta", step_integer(step, 1)});
}

// The statistics are float32, and are the node's second and third outputs.
td_id onnx_layer_normalization(onnx_step *step) {
    if (step_take_number(step, "stash_type", STASH_FLOAT32) != STASH_FLOAT32) {
        td_error_set(&step->context->error, TD_UNSUPPORTED_FORMAT,
                     "LayerNormalization's stash_type must be float32");
    }
    td_id x = step_require(step, "x"), scale = step_require(step, "scale"), bias = step_take(step, "b");
    td_id axes = axes_from(step, x, step_take_number(step, "axis", -1));
    td_id wide = STEP_RUN(step, "cast", {"x", x}, {"to", step_word(step, "float32")});
    td_id mean = STEP_RUN(step, "reduce_mean", {"x", wide}, {"axes", axes});
    td_id centred = STEP_RUN(step, "sub", {"a", wide}, {"b", mean});
    td_id variance = STEP_RUN(step, "reduce_mean", {"x", product(step, centred, centred)}, {"axes", axes});
    td_id padded = with_number(step, "add", variance, step_take_number(step, "epsilon", 1e-5));
    td_id inverse = STEP_RUN(step, "reciprocal", {"x", STEP_RUN(step, "sqrt", {"x", padded})});
    const td_id statistics[] = {mean, inverse};
    for (size_t i = 1; i < step->use->node->outputs.count && i <= TD_COUNT(statistics); i++) {
        step->use->outputs[i] = statistics[i - 1];
    }
    td_id y = product(step, step_cast_like(step, product(step, centred, inverse), x), scale);
    return bias ? STEP_RUN(step, "add", {"a", y}, {"b", bias}) : y;
}
