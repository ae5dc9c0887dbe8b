#include "ops/core/descriptor.h"
#include "ops/kernels/progression.h"
#include "tensord/scalar.h"

#include <math.h>

enum { START, LIMIT, DELTA, OPERANDS };

#define PIECE_ELEMENTS ((size_t)1 << 17)

typedef struct {
    const progression_table *kernels;
    const td_tensor *y;
    // The operands, in the one of these that suits their dtype.
    __int128 integers[OPERANDS];
    double floats[OPERANDS];
} progression;

static bool read_operand(td_context *context, const td_argument *arguments, int which, progression *plan) {
    const td_tensor *operand = &arguments[which].tensor;
    if (operand->count != 1) {
        return td_invalid(context, "%s has shape %s but must be one number", arguments[which].name,
                          td_tensor_shape_text(operand).text);
    }
    if (!td_dtype_in(operand->dtype, TD_FLOATS)) {
        plan->integers[which] = td_load_whole(operand->dtype, operand->data, 0);
        return true;
    }
    plan->floats[which] = td_load_float(operand->dtype, operand->data, 0);
    return isfinite(plan->floats[which]) || td_invalid(context, "%s must be finite", arguments[which].name);
}

static __int128 count_integers(const __int128 *operands) {
    int sign = operands[DELTA] < 0 ? -1 : 1;
    __int128 distance = (operands[LIMIT] - operands[START]) * sign;
    return distance > 0 ? (distance - 1) / (operands[DELTA] * sign) + 1 : 0;
}

static __int128 count_floats(const double *operands) {
    double steps = ceil((operands[LIMIT] - operands[START]) / operands[DELTA]);
    return (__int128)TD_MIN(TD_MAX(steps, 0), 0x1p64);
}

static void write_piece(void *argument, size_t begin, size_t end) {
    const progression *plan = argument;
    td_dtype dtype = plan->y->dtype;
    char *to = (char *)plan->y->data + begin * td_dtype_size(dtype);
    if (td_dtype_in(dtype, TD_FLOATS)) {
        plan->kernels->floats(dtype, to, begin, (int)(end - begin), plan->floats[START], plan->floats[DELTA]);
    } else {
        plan->kernels->integers(td_dtype_size(dtype), to, begin, (int)(end - begin),
                                (uint64_t)plan->integers[START], (uint64_t)plan->integers[DELTA]);
    }
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    progression plan = {.kernels = progression_kernels(context), .y = y};
    for (int which = 0; which < OPERANDS; which++) {
        if (!read_operand(context, node->arguments, which, &plan)) {
            return false;
        }
    }
    td_dtype dtype = node->arguments[START].tensor.dtype;
    bool is_float = td_dtype_in(dtype, TD_FLOATS);
    if (is_float ? plan.floats[DELTA] == 0 : plan.integers[DELTA] == 0) {
        return td_invalid(context, "`delta` is 0 but must be positive, or negative to count down");
    }
    __int128 count = is_float ? count_floats(plan.floats) : count_integers(plan.integers);
    if (count > INT64_MAX) {
        return td_fail(context, TD_TOO_LARGE,
                       "the number of steps of `delta` from `start` to `limit` overflows 64 bits");
    }
    return td_tensor_new(context, dtype, 1, (const int64_t[]){(int64_t)count}, y) &&
           td_parallel(context, y->count, PIECE_ELEMENTS, write_piece, &plan);
}

#define OPERAND(name, summary)                                                                               \
    TD_PARAMETER(name, TD_TENSOR, summary, .typing = TD_SHARED_DTYPE, .dtypes = TD_NUMBERS)

const td_op td_op_range = {
    .name = "range",
    .summary = "Evenly spaced numbers from a start up to a limit, which is left out.",
    .parameters =
        TD_PARAMETERS(OPERAND("start", "The first number."), OPERAND("limit", "The number to stop before."),
                      OPERAND("delta", "The step, which is not 0. A negative one counts down.")),
    .results = TD_Y("start + i * delta, with rank 1."),
    .flags = TD_ARITHMETIC,
    .example_request = "{\"start\":4,\"limit\":10,\"delta\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[4,6,8]}}",
    .run = run,
};
