// add, sub, mul and div.
#include "ops/elementwise/elementwise.h"

#include <string.h>

static bool combine(const map_family loops, const td_argument *arguments, td_map *map) {
    map->dtype = arguments[0].tensor.dtype;
    map->loop = loops[map->dtype];
    td_map_take_pair(map, arguments);
    return true;
}

static bool check_divisors(td_context *context, const td_map *map) {
    const td_tensor *b = &map->operands[1].tensor;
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

static bool map_add(td_context *context, const td_argument *arguments, td_map *map) {
    return combine(arithmetic_kernels(context)->add, arguments, map);
}

static bool map_sub(td_context *context, const td_argument *arguments, td_map *map) {
    return combine(arithmetic_kernels(context)->sub, arguments, map);
}

static bool map_mul(td_context *context, const td_argument *arguments, td_map *map) {
    return combine(arithmetic_kernels(context)->mul, arguments, map);
}

static bool map_div(td_context *context, const td_argument *arguments, td_map *map) {
    const td_tensor *a = &arguments[0].tensor;
    map->check = td_dtype_in(a->dtype, TD_INTEGERS) && a->count > 0 ? check_divisors : NULL;
    return combine(arithmetic_kernels(context)->div, arguments, map);
}

const td_op td_op_add = {
    .name = "add",
    .summary = "Adds element by element. Integers wrap.",
    .parameters = TD_PAIR_PARAMETERS(TD_NUMBERS, "The first term.", "The second term."),
    .results = (const td_result[]){{.name = "y", .summary = "a + b."}, {0}},
    .flags = TD_ARITHMETIC,
    .example_request = "{\"a\":[[1,2],[3,4]],\"b\":[10,20]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[11,22],[13,24]]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_add},
};

const td_op td_op_sub = {
    .name = "sub",
    .summary = "Subtracts element by element. Integers wrap.",
    .parameters = TD_PAIR_PARAMETERS(TD_NUMBERS, "What to subtract from.", "What to subtract."),
    .results = (const td_result[]){{.name = "y", .summary = "a - b."}, {0}},
    .flags = TD_ARITHMETIC,
    .example_request = "{\"a\":[[1,2],[3,4]],\"b\":[1,2]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[2,2],\"data\":[[0,0],[2,2]]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_sub},
};

const td_op td_op_mul = {
    .name = "mul",
    .summary = "Multiplies element by element. Integers wrap.",
    .parameters = TD_PAIR_PARAMETERS(TD_NUMBERS, "The first factor.", "The second factor."),
    .results = (const td_result[]){{.name = "y", .summary = "a * b."}, {0}},
    .flags = TD_ARITHMETIC,
    .example_request = "{\"a\":[1,2,3],\"b\":0.5}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[3],\"data\":[0.5,1.0,1.5]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_mul},
};

const td_op td_op_div = {
    .name = "div",
    .summary = "Divides element by element. Integer division truncates, and by zero is an error.",
    .parameters = TD_PAIR_PARAMETERS(TD_NUMBERS, "The dividend.", "The divisor."),
    .results = (const td_result[]){{.name = "y", .summary = "a / b."}, {0}},
    .flags = TD_ARITHMETIC | TD_PREFERS_FLOAT,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[3],\"data\":[0.5,1.0,1.5]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_div},
};
