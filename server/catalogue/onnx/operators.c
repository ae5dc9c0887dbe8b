// The ONNX ops that graphs may use. Most are a tensord op, whose arguments are the node's inputs under the
// names in the row, and its attributes under their own. step.h explains the columns.
#include "server/catalogue/onnx/step.h"

static const onnx_operator operators[] = {
    {"Abs", 1, "abs", {"x"}, NULL},
    {"Acos", 7, "acos", {"x"}, NULL},
    {"Add", 7, "add", {"a", "b"}, NULL},
    {"AffineGrid", 20, "affine_grid", {"x", "size"}, NULL},
    {"And", 7, "and", {"a", "b"}, NULL},
    {"ArgMax", 1, "argmax", {"x"}, NULL},
    {"ArgMin", 1, "argmin", {"x"}, NULL},
    {"Asin", 7, "asin", {"x"}, NULL},
    {"Atan", 7, "atan", {"x"}, NULL},
    {"AveragePool", 1, "average_pool", {"x"}, NULL},
    {"BitShift", 11, "bit_shift", {"a", "b"}, NULL},
    {"BitwiseAnd", 18, "bitwise_and", {"a", "b"}, NULL},
    {"BitwiseNot", 18, "bitwise_not", {"x"}, NULL},
    {"BitwiseOr", 18, "bitwise_or", {"a", "b"}, NULL},
    {"BitwiseXor", 18, "bitwise_xor", {"a", "b"}, NULL},
    {"Cast", 6, "cast", {"x"}, NULL},
    {"CastLike", 15, NULL, {"x", "target_type"}, onnx_cast_like},
    {"Ceil", 1, "ceil", {"x"}, NULL},
    {"CenterCropPad", 18, NULL, {"x", "shape"}, onnx_center_crop_pad},
    {"Clip", 6, "clip", {"x", "min", "max"}, onnx_clip},
    {"Compress", 9, "compress", {"x", "condition"}, NULL},
    {"Concat", 4, "concat", {ONNX_SERIES}, NULL},
    {"Constant", 1, NULL, {NULL}, onnx_constant},
    {"ConstantOfShape", 9, "constant_of_shape", {"shape"}, NULL},
    {"Cos", 7, "cos", {"x"}, NULL},
    {"CumSum", 11, "cum_sum", {"x", "axis"}, NULL},
    {"DepthToSpace", 1, "depth_to_space", {"x"}, NULL},
    {"DequantizeLinear", 10, "dequantize_linear", {"x", "x_scale", "x_zero_point"}, NULL},
    {"Div", 7, "div", {"a", "b"}, NULL},
    {"Equal", 7, "equal", {"a", "b"}, NULL},
    {"Erf", 9, "erf", {"x"}, NULL},
    {"Exp", 1, "exp", {"x"}, NULL},
    {"Expand", 8, "expand", {"x", "shape"}, NULL},
    {"EyeLike", 9, NULL, {"x"}, onnx_eye_like},
    {"Flatten", 1, NULL, {"x"}, onnx_flatten},
    {"Floor", 1, "floor", {"x"}, NULL},
    {"Gather", 1, "gather", {"x", "indices"}, NULL},
    {"GatherElements", 11, "gather_elements", {"x", "indices"}, NULL},
    {"GatherND", 11, "gather_nd", {"x", "indices"}, NULL},
    {"Gelu", 20, NULL, {"x"}, onnx_gelu},
    {"Gemm", 7, "matmul", {"a", "b", "c"}, onnx_gemm},
    {"GlobalAveragePool", 1, "reduce_mean", {"x"}, onnx_global_pool},
    {"GlobalMaxPool", 1, "reduce_max", {"x"}, onnx_global_pool},
    {"Greater", 7, "greater", {"a", "b"}, NULL},
    {"GreaterOrEqual", 12, "greater_or_equal", {"a", "b"}, NULL},
    {"GridSample", 16, "grid_sample", {"x", "grid"}, onnx_grid_sample},
    {"HardSigmoid", 6, NULL, {"x"}, onnx_hard_sigmoid},
    {"HardSwish", 14, NULL, {"x"}, onnx_hard_swish},
    {"Identity", 1, NULL, {"x"}, onnx_identity},
    {"If", 1, NULL, {NULL}, NULL}, // link.c and expand.c see to it.
    {"ImageDecoder", 20, NULL, {"x"}, onnx_image_decoder},
    {"IsInf", 10, "is_inf", {"x"}, NULL},
    {"IsNaN", 9, "is_nan", {"x"}, NULL},
    {"LayerNormalization", 17, NULL, {"x", "scale", "b"}, onnx_layer_normalization},
    {"LeakyRelu", 1, "leaky_relu", {"x"}, NULL},
    {"Less", 7, "less", {"a", "b"}, NULL},
    {"LessOrEqual", 12, "less_or_equal", {"a", "b"}, NULL},
    {"Log", 1, "log", {"x"}, NULL},
    {"LogSoftmax", 1, "log_softmax", {"x"}, onnx_softmax},
    {"LpNormalization", 1, "lp_normalization", {"x"}, NULL},
    {"MatMul", 1, "matmul", {"a", "b"}, NULL},
    {"Max", 1, "max", {ONNX_SERIES}, NULL},
    {"MaxPool", 1, "max_pool", {"x"}, onnx_max_pool},
    {"Mean", 1, NULL, {ONNX_SERIES}, onnx_mean},
    {"Min", 1, "min", {ONNX_SERIES}, NULL},
    {"Mod", 10, "mod", {"a", "b"}, NULL},
    {"Mul", 7, "mul", {"a", "b"}, NULL},
    {"Neg", 1, "neg", {"x"}, NULL},
    {"NonMaxSuppression",
     10,
     "non_max_suppression",
     {"x", "scores", "max_output_boxes_per_class", "iou_threshold", "score_threshold"},
     onnx_non_max_suppression},
    {"NonZero", 9, NULL, {"x"}, onnx_non_zero},
    {"Not", 1, "not", {"x"}, NULL},
    {"OneHot", 9, "one_hot", {"indices", "depth", "values"}, onnx_one_hot},
    {"Or", 7, "or", {"a", "b"}, NULL},
    {"Pad", 2, "pad", {"x", "pads", "constant_value", "axes"}, onnx_pad},
    {"Pow", 7, "pow", {"a", "b"}, NULL},
    {"QuantizeLinear", 10, "quantize_linear", {"x", "y_scale", "y_zero_point"}, NULL},
    {"Range", 11, "range", {"start", "limit", "delta"}, NULL},
    {"Reciprocal", 1, "reciprocal", {"x"}, NULL},
    {"ReduceL1", 1, "reduce_l1", {"x", "axes"}, onnx_reduce},
    {"ReduceL2", 1, "reduce_l2", {"x", "axes"}, onnx_reduce_floats},
    {"ReduceLogSum", 1, "reduce_log_sum", {"x", "axes"}, NULL},
    {"ReduceLogSumExp", 1, "reduce_log_sum_exp", {"x", "axes"}, onnx_reduce_floats},
    {"ReduceMax", 1, "reduce_max", {"x", "axes"}, NULL},
    {"ReduceMean", 1, "reduce_mean", {"x", "axes"}, NULL},
    {"ReduceMin", 1, "reduce_min", {"x", "axes"}, NULL},
    {"ReduceProd", 1, "reduce_prod", {"x", "axes"}, onnx_reduce},
    {"ReduceSum", 1, "reduce_sum", {"x", "axes"}, onnx_reduce},
    {"ReduceSumSquare", 1, "reduce_sum_square", {"x", "axes"}, onnx_reduce},
    {"Relu", 1, "relu", {"x"}, NULL},
    {"Reshape", 5, "reshape", {"x", "shape"}, NULL},
    {"Resize", 10, "resize", {"x", "roi", "scales", "sizes"}, onnx_resize},
    {"RoiAlign", 10, "roi_align", {"x", "rois", "batch_indices"}, onnx_roi_align},
    {"Round", 11, "round", {"x"}, NULL},
    {"Scatter", 9, "scatter_elements", {"x", "indices", "updates"}, NULL},
    {"ScatterElements", 11, "scatter_elements", {"x", "indices", "updates"}, NULL},
    {"ScatterND", 11, "scatter_nd", {"x", "indices", "updates"}, NULL},
    {"Shape", 1, "shape", {"x"}, NULL},
    {"Sigmoid", 1, "sigmoid", {"x"}, NULL},
    {"Sign", 9, "sign", {"x"}, NULL},
    {"Sin", 7, "sin", {"x"}, NULL},
    {"Size", 1, NULL, {"x"}, onnx_size},
    {"Slice", 1, "slice", {"x", "starts", "ends", "axes", "steps"}, NULL},
    {"Softmax", 1, "softmax", {"x"}, onnx_softmax},
    {"Softplus", 1, "softplus", {"x"}, NULL},
    {"SpaceToDepth", 1, "space_to_depth", {"x"}, NULL},
    {"Split", 2, "split", {"x", "split"}, onnx_split},
    {"Sqrt", 1, "sqrt", {"x"}, NULL},
    {"Squeeze", 1, "squeeze", {"x", "axes"}, NULL},
    {"Sub", 7, "sub", {"a", "b"}, NULL},
    {"Sum", 1, NULL, {ONNX_SERIES}, onnx_sum},
    {"Tan", 7, "tan", {"x"}, NULL},
    {"Tanh", 1, "tanh", {"x"}, NULL},
    {"Tile", 6, "tile", {"x", "repeats"}, NULL},
    {"TopK", 1, "top_k", {"x", "k"}, NULL},
    {"Transpose", 1, "transpose", {"x"}, NULL},
    {"Trilu", 14, "trilu", {"x", "k"}, NULL},
    {"Unique", 11, "unique", {"x"}, NULL},
    {"Unsqueeze", 1, "unsqueeze", {"x", "axes"}, NULL},
    {"Upsample", 7, "resize", {"x", "scales"}, onnx_upsample},
    {"Where", 9, "where", {"condition", "a", "b"}, NULL},
    {"Xor", 7, "xor", {"a", "b"}, NULL},
};

const onnx_operator *onnx_find_operator(td_string type) {
    for (size_t i = 0; i < TD_COUNT(operators); i++) {
        if (wire_text_is(type, operators[i].type)) {
            return &operators[i];
        }
    }
    return NULL;
}

size_t onnx_operator_count(void) {
    return TD_COUNT(operators);
}

const char *onnx_operator_type(size_t index) {
    return operators[index].type;
}

const char *onnx_operator_op(size_t index) {
    return operators[index].op;
}

bool onnx_print_operators(FILE *out) {
    for (size_t i = 0; i < TD_COUNT(operators); i++) {
        (void)fprintf(out, "%s %d\n", operators[i].type, operators[i].since);
    }
    return fflush(out) == 0 && !ferror(out);
}
