// The ONNX ops that tensord has in graphs only, made of its other ops. None needs a shape or a dtype before
// the call.
#include "server/catalogue/onnx/step.h"

td_id onnx_identity(onnx_step *step) {
    return step_require(step, "x");
}

td_id onnx_constant(onnx_step *step) {
    static const char *const keys[] = {"value",       "sparse_value", "value_int",    "value_ints",
                                       "value_float", "value_floats", "value_string", "value_strings"};
    for (size_t i = 0; i < TD_COUNT(keys); i++) {
        if (step_peek(step, keys[i])) {
            return step_take(step, keys[i]);
        }
    }
    td_error_set(&step->context->error, TD_INVALID_ARGUMENT, "Constant has no value");
    return 0;
}

td_id onnx_cast_like(onnx_step *step) {
    td_id x = step_require(step, "x");
    return step_cast_like(step, x, step_require(step, "target_type"));
}

td_id onnx_flatten(onnx_step *step) {
    return STEP_RUN_OP(step, &onnx_flatten_op, {"x", step_take(step, "x")},
                       {"axis", step_take(step, "axis")});
}

static td_id shape_of(onnx_step *step, td_id x) {
    return STEP_RUN(step, "shape", {"x", x});
}

td_id onnx_size(onnx_step *step) {
    td_id row =
        STEP_RUN_OP(step, &onnx_flatten_op, {"x", step_require(step, "x")}, {"axis", step_integer(step, 0)});
    td_id shape = shape_of(step, row);
    return STEP_RUN(step, "gather", {"x", shape}, {"indices", step_integer(step, 1)});
}

td_id onnx_non_zero(onnx_step *step) {
    td_id rows =
        STEP_RUN(step, "argwhere", {"x", step_require(step, "x")}, {"index_dtype", step_word(step, "int64")});
    return STEP_RUN(step, "transpose", {"x", rows});
}

// Of a matrix of ones, only the diagonal is in both triangles.
td_id onnx_eye_like(onnx_step *step) {
    td_id x = step_require(step, "x"), k = step_take(step, "k"), dtype = step_take(step, "dtype");
    td_id one = step_integer(step, 1);
    one = dtype ? STEP_RUN(step, "cast", {"x", one}, {"to", dtype}) : step_cast_like(step, one, x);
    td_id ones = STEP_RUN(step, "expand", {"x", one}, {"shape", shape_of(step, x)});
    td_id upper = STEP_RUN(step, "trilu", {"x", ones}, {"k", k});
    return STEP_RUN(step, "trilu", {"x", upper}, {"k", k}, {"upper", step_integer(step, 0)});
}

td_id onnx_sum(onnx_step *step) {
    const onnx_use *use = step->use;
    td_id sum = step_require(step, ONNX_SERIES);
    for (size_t i = 1; sum && i < use->node->inputs.count; i++) {
        sum = STEP_RUN(step, "add", {"a", sum}, {"b", use->inputs[i]});
        // The step above fails for an absent input, so the arguments so far are the inputs in their order.
        if (sum) {
            step->arguments.items[i].value = 0;
        }
    }
    return sum;
}

td_id onnx_mean(onnx_step *step) {
    td_id sum = onnx_sum(step);
    return STEP_RUN(step, "div", {"a", sum}, {"b", step_number(step, (double)step->use->node->inputs.count)});
}

static td_id scaled(onnx_step *step, td_id x, double factor) {
    return factor == 1 ? x : STEP_RUN(step, "mul", {"a", x}, {"b", step_number(step, factor)});
}

// As in BLAS, a beta of 0 leaves c out, even where it holds NaN.
td_id onnx_gemm(onnx_step *step) {
    step_default(step, "trans_a", step_take(step, "transa"));
    step_default(step, "trans_b", step_take(step, "transb"));
    td_id c = step_take(step, "c");
    double alpha = step_take_number(step, "alpha", 1), beta = step_take_number(step, "beta", 1);
    td_id term = c && beta != 0 ? scaled(step, c, beta) : 0;
    td_id product = scaled(step, step_finish(step), alpha);
    return term ? STEP_RUN(step, "add", {"a", product}, {"b", term}) : product;
}

// Negative pads crop. The division truncates, which gives the odd element to the end in both cases.
td_id onnx_center_crop_pad(onnx_step *step) {
    td_id x = step_require(step, "x"), axes = step_take(step, "axes");
    td_id sizes = shape_of(step, x);
    sizes = axes ? STEP_RUN(step, "gather", {"x", sizes}, {"indices", axes}) : sizes;
    td_id wanted = step_cast_like(step, step_require(step, "shape"), sizes);
    td_id growth = STEP_RUN(step, "sub", {"a", wanted}, {"b", sizes});
    td_id before = STEP_RUN(step, "div", {"a", growth}, {"b", step_integer(step, 2)});
    td_id after = STEP_RUN(step, "sub", {"a", growth}, {"b", before});
    td_id pads = STEP_RUN(step, "concat", {"x0", before}, {"x1", after}, {"axis", step_integer(step, 0)});
    return STEP_RUN(step, "pad", {"x", x}, {"pads", pads}, {"axes", axes});
}

// It reduces all axes after the batch and the channels.
td_id onnx_global_pool(onnx_step *step) {
    td_id one = step_integer(step, 1);
    td_id rank = shape_of(step, shape_of(step, step_peek(step, "x")));
    td_id limit = STEP_RUN(step, "squeeze", {"x", rank});
    step_default(step, "axes",
                 STEP_RUN(step, "range", {"start", step_integer(step, 2)}, {"limit", limit}, {"delta", one}));
    step_default(step, "noop_with_empty_axes", one);
    return step_finish(step);
}
