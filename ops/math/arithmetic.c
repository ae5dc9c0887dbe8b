// add, sub, mul and div.
#include "ops/math/broadcast.h"

#include <string.h>

static bool combine(td_context *context, const map_family loops, const td_argument *arguments, td_tensor *y) {
    td_dtype dtype = arguments[0].tensor.dtype;
    return td_broadcast(context, loops[dtype], td_operand_pair(arguments), dtype, y);
}

static bool check_divisors(td_context *context, const td_tensor *b) {
    static const uint64_t zeros[MAP_BLOCK];
    map_fn *equal = logic_kernels(context)->equal[b->dtype];
    for (size_t at = 0; at < b->count; at += MAP_BLOCK) {
        uint8_t is_zero[MAP_BLOCK];
        size_t count = TD_MIN(MAP_BLOCK, b->count - at);
        equal(is_zero, (const void *[]){(const char *)b->data + at * td_dtype_size(b->dtype), zeros}, count);
        const uint8_t *zero = memchr(is_zero, 1, count);
        if (zero) {
            return td_invalid(
                context, "b%s is 0, and %s cannot be divided by zero; cast to a float to get infinity or NaN",
                b->rank ? td_position_text(b, at + (size_t)(zero - is_zero)).text : "",
                td_dtype_name(b->dtype));
        }
        if (!td_keep_going(context)) {
            return false;
        }
    }
    return true;
}

static bool run_add(td_context *context, const td_argument *arguments, td_tensor *results) {
    return combine(context, arithmetic_kernels(context)->add, arguments, results);
}

static bool run_sub(td_context *context, const td_argument *arguments, td_tensor *results) {
    return combine(context, arithmetic_kernels(context)->sub, arguments, results);
}

static bool run_mul(td_context *context, const td_argument *arguments, td_tensor *results) {
    return combine(context, arithmetic_kernels(context)->mul, arguments, results);
}

static bool run_div(td_context *context, const td_argument *arguments, td_tensor *results) {
    const td_tensor *a = &arguments[0].tensor, *b = &arguments[1].tensor;
    bool divides_integers = td_dtype_in(b->dtype, TD_INTEGERS) && a->count > 0;
    return (!divides_integers || check_divisors(context, b)) &&
           combine(context, arithmetic_kernels(context)->div, arguments, results);
}

const td_op td_op_add = {
    .name = "add",
    .summary = "Adds element by element. Integers wrap.",
    .parameters = TD_PAIR_PARAMETERS(TD_NUMBERS, "The first term.", "The second term."),
    .results = (const td_result[]){{"y", "a + b."}, {0}},
    .flags = TD_ARITHMETIC,
    .example_request = "{\"a\":[[1,2],[3,4]],\"b\":[10,20]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[11,22],[13,24]]}}",
    .run = run_add,
};

const td_op td_op_sub = {
    .name = "sub",
    .summary = "Subtracts element by element. Integers wrap.",
    .parameters = TD_PAIR_PARAMETERS(TD_NUMBERS, "What to subtract from.", "What to subtract."),
    .results = (const td_result[]){{"y", "a - b."}, {0}},
    .flags = TD_ARITHMETIC,
    .example_request = "{\"a\":[[1,2],[3,4]],\"b\":[1,2]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[0,0],[2,2]]}}",
    .run = run_sub,
};

const td_op td_op_mul = {
    .name = "mul",
    .summary = "Multiplies element by element. Integers wrap.",
    .parameters = TD_PAIR_PARAMETERS(TD_NUMBERS, "The first factor.", "The second factor."),
    .results = (const td_result[]){{"y", "a * b."}, {0}},
    .flags = TD_ARITHMETIC,
    .example_request = "{\"a\":[1,2,3],\"b\":0.5}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[3],\"data\":[0.5,1.0,1.5]}}",
    .run = run_mul,
};

const td_op td_op_div = {
    .name = "div",
    .summary = "Divides element by element. Integer division truncates, and by zero is an error.",
    .parameters = TD_PAIR_PARAMETERS(TD_NUMBERS, "The dividend.", "The divisor."),
    .results = (const td_result[]){{"y", "a / b."}, {0}},
    .flags = TD_ARITHMETIC | TD_PREFERS_FLOAT,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[3],\"data\":[0.5,1.0,1.5]}}",
    .run = run_div,
};
