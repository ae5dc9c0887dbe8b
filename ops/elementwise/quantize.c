// quantize_linear and dequantize_linear. Each is a series of elementwise loops, which runs as one pass.
#include "ops/core/descriptor.h"
#include "ops/elementwise/chain.h"
#include "ops/elementwise/granularity.h"

enum { OUTPUT_DTYPE = QUANTIZED_BLOCK_SIZE + 1, PRECISION };

extern const td_op td_op_add, td_op_sub, td_op_mul, td_op_div, td_op_round;

// A series under construction. Its sources are x, the scale and the zero point.
typedef struct {
    td_context *context;
    broadcast_series series;
    // What the loops so far give.
    td_dtype dtype;
} pass;

static void add_loop(pass *plan, map_fn *run, int second_operand, td_dtype result) {
    int first = plan->series.loop_count > 0 ? BROADCAST_PREVIOUS : QUANTIZED_X;
    plan->series.loops[plan->series.loop_count++] =
        (broadcast_loop){.run = run,
                         .first_dtype = plan->dtype,
                         .dtype = result,
                         .operands = {first, second_operand, QUANTIZED_ZERO_POINT}};
    plan->dtype = result;
}

static void add_cast(pass *plan, td_dtype dtype) {
    if (plan->dtype != dtype) {
        add_loop(plan, NULL, QUANTIZED_X, dtype);
    }
}

static void add_op(pass *plan, const td_op *op, int second_operand) {
    add_loop(plan, td_elementwise_loop(plan->context, op, plan->dtype), second_operand, plan->dtype);
}

// The struct is not zeroed, because that would take longer than a small call's loop.
static void start_pass(td_context *context, const td_argument *arguments, pass *plan) {
    static const uint64_t zero = 0;
    td_tensor *sources = plan->series.sources;
    plan->context = context;
    plan->dtype = arguments[QUANTIZED_X].tensor.dtype;
    plan->series.loop_count = 0;
    plan->series.source_count = MAP_OPERANDS;
    for (int i = 0; i < MAP_OPERANDS; i++) {
        sources[i] = arguments[i].present ? arguments[i].tensor
                                          : (td_tensor){.dtype = TD_UINT8, .count = 1, .data = (void *)&zero};
    }
}

static bool run_pass(pass *plan, const td_argument *arguments, td_dtype scale_dtype,
                     td_dtype zero_point_dtype, td_tensor *y) {
    td_context *context = plan->context;
    td_tensor *x = &plan->series.sources[QUANTIZED_X], *scale = &plan->series.sources[QUANTIZED_SCALE],
              *zero_point = &plan->series.sources[QUANTIZED_ZERO_POINT];
    if (!td_granularity_check(context, arguments) ||
        !td_tensor_new(context, plan->dtype, x->rank, x->shape, y)) {
        return false;
    }
    if (y->count == 0) {
        return true;
    }
    if (!td_cast(context, scale, scale_dtype, scale) ||
        !td_cast(context, zero_point, zero_point_dtype, zero_point) ||
        !td_granularity_align(context, arguments, plan->series.sources)) {
        return false;
    }
    plan->series.y = *x;
    plan->series.y.dtype = y->dtype;
    plan->series.y.data = y->data;
    return td_broadcast(context, &plan->series);
}

// Gives the zero point the dtype of the result.
static bool settle_zero_point(td_context *context, const td_argument *arguments, td_tensor *zero_point) {
    const td_argument *given = &arguments[QUANTIZED_ZERO_POINT], *output = &arguments[OUTPUT_DTYPE];
    td_dtype dtype = output->present ? (td_dtype)output->integer : TD_UINT8;
    if (!given->present) {
        zero_point->dtype = dtype;
        return true;
    }
    if (td_value_is_untyped(given->value)) {
        return td_tensor_convert(context, given->name, &given->tensor, dtype, zero_point);
    }
    return !output->present || zero_point->dtype == dtype ||
           td_invalid(context, "`y_zero_point` is %s but `output_dtype` is %s",
                      td_dtype_name(zero_point->dtype), td_dtype_name(dtype));
}

static td_dtype division_dtype(const td_argument *arguments) {
    if (arguments[PRECISION].present) {
        return (td_dtype)arguments[PRECISION].integer;
    }
    int decider = td_value_is_untyped(arguments[QUANTIZED_SCALE].value) ? QUANTIZED_X : QUANTIZED_SCALE;
    td_dtype dtype = arguments[decider].tensor.dtype;
    return td_dtype_in(dtype, TD_FLOATS) ? dtype : TD_FLOAT64;
}

static bool quantize(td_context *context, const td_node *node, td_tensor *results) {
    pass plan;
    start_pass(context, node->arguments, &plan);
    td_tensor *zero_point = &plan.series.sources[QUANTIZED_ZERO_POINT];
    if (!settle_zero_point(context, node->arguments, zero_point)) {
        return false;
    }
    td_dtype precision = division_dtype(node->arguments), output = zero_point->dtype;
    map_fn *in_one_loop = quantize_kernels(context)->quantize[output];
    add_cast(&plan, precision);
    if (in_one_loop && precision == TD_FLOAT32) {
        add_loop(&plan, in_one_loop, QUANTIZED_SCALE, output);
        return run_pass(&plan, node->arguments, precision, TD_FLOAT32, results);
    }
    add_op(&plan, &td_op_div, QUANTIZED_SCALE);
    add_op(&plan, &td_op_round, QUANTIZED_X);
    add_cast(&plan, TD_FLOAT64);
    add_op(&plan, &td_op_add, QUANTIZED_ZERO_POINT);
    add_cast(&plan, output);
    return run_pass(&plan, node->arguments, precision, TD_FLOAT64, results);
}

static bool dequantize(td_context *context, const td_node *node, td_tensor *results) {
    const td_argument *arguments = node->arguments;
    pass plan;
    start_pass(context, arguments, &plan);
    td_dtype output = arguments[OUTPUT_DTYPE].present ? (td_dtype)arguments[OUTPUT_DTYPE].integer
                                                      : arguments[QUANTIZED_SCALE].tensor.dtype;
    map_fn *in_one_loop = quantize_kernels(context)->dequantize[plan.dtype];
    // In float32, a wide integer would be rounded before its zero point is taken away.
    bool is_wide = output == TD_FLOAT64 || (!in_one_loop && arguments[QUANTIZED_ZERO_POINT].present);
    td_dtype precision = is_wide ? TD_FLOAT64 : TD_FLOAT32;
    if (in_one_loop && !is_wide) {
        add_loop(&plan, in_one_loop, QUANTIZED_SCALE, precision);
    } else {
        add_cast(&plan, precision);
        add_op(&plan, &td_op_sub, QUANTIZED_ZERO_POINT);
        add_op(&plan, &td_op_mul, QUANTIZED_SCALE);
    }
    add_cast(&plan, output);
    return run_pass(&plan, arguments, precision, precision, results);
}

#define SCALE_SUMMARY                                                                                        \
    "One number, a list with one for each place along axis, or with block_size the shape of x with one for " \
    "each block."
#define AXIS_AND_BLOCK_SIZE                                                                                  \
    TD_PARAMETER("axis", TD_INTEGER, "The axis along which the scale changes.", .fallback = "1"),            \
        TD_PARAMETER("block_size", TD_INTEGER,                                                               \
                     "How many places along axis share a scale, or 0 for no blocks.", .fallback = "0")

const td_op td_op_quantize_linear = {
    .name = "quantize_linear",
    .summary =
        "Turns numbers into integers with a scale and a zero point. Ties round to even, and NaN gives 0.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The numbers.", .dtypes = TD_NUMBERS),
        TD_PARAMETER("y_scale", TD_TENSOR, SCALE_SUMMARY, .dtypes = TD_NUMBERS),
        TD_PARAMETER("y_zero_point", TD_TENSOR, "What 0 becomes: one number, or the shape of y_scale.",
                     .dtypes = TD_INTEGERS, .optional = true),
        AXIS_AND_BLOCK_SIZE,
        TD_PARAMETER("output_dtype", TD_DTYPE,
                     "The dtype of the result: by default that of a typed y_zero_point, or else uint8.",
                     .dtypes = TD_INTEGERS, .optional = true),
        TD_PARAMETER("precision", TD_DTYPE, "The dtype of the division: by default that of y_scale.",
                     .dtypes = TD_FLOATS, .optional = true),
        TD_PARAMETER("saturate", TD_BOOLEAN, "No effect: ONNX applies it only to 8-bit floats.",
                     .fallback = "true")),
    .results =
        TD_Y("round(x / y_scale) + y_zero_point, limited to the dtype's range.", .dtypes = TD_INTEGERS),
    .example_request = "{\"x\":[-30,0,3,1000],\"y_scale\":2,\"y_zero_point\":10}",
    .example_reply = "{\"y\":{\"dtype\":\"uint8\",\"shape\":[4],\"data\":[0,10,12,255]}}",
    .run = quantize,
};

const td_op td_op_dequantize_linear = {
    .name = "dequantize_linear",
    .summary = "Turns integers with a scale and a zero point back into floats.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The integers.", .typing = TD_SHARED_DTYPE, .dtypes = TD_INTEGERS),
        TD_PARAMETER("x_scale", TD_TENSOR, SCALE_SUMMARY, .dtypes = TD_FLOATS),
        TD_PARAMETER("x_zero_point", TD_TENSOR,
                     "What stands for 0, in the dtype of x: one number, or the shape of x_scale.",
                     .typing = TD_SHARED_DTYPE, .dtypes = TD_INTEGERS, .optional = true),
        AXIS_AND_BLOCK_SIZE,
        TD_PARAMETER("output_dtype", TD_DTYPE, "The dtype of the result: by default that of x_scale.",
                     .dtypes = TD_FLOATS, .optional = true)),
    .results = TD_Y("(x - x_zero_point) * x_scale.", .dtypes = TD_FLOATS),
    .example_request = "{\"x\":[0,10,255],\"x_scale\":0.5,\"x_zero_point\":10}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[3],\"data\":[-5.0,0.0,122.5]}}",
    .run = dequantize,
};

const td_family td_family_quantization = {
    "Quantization", (const td_op *const[]){&td_op_quantize_linear, &td_op_dequantize_linear, NULL}};
