// The ops that give bools: comparisons, and, or and not.
#include "ops/elementwise/elementwise.h"

static bool test(const map_family loops, td_map *map) {
    map->dtype = TD_BOOL;
    map->loop = loops[map->operands[0].tensor.dtype];
    return true;
}

static bool test_pair(const map_family loops, const td_argument *arguments, td_map *map) {
    td_map_take_pair(map, arguments);
    return test(loops, map);
}

static bool test_swapped_pair(const map_family loops, const td_argument *arguments, td_map *map) {
    td_map_take(map, "b", &arguments[1].tensor);
    td_map_take(map, "a", &arguments[0].tensor);
    return test(loops, map);
}

static bool map_equal(td_context *context, const td_argument *arguments, td_map *map) {
    return test_pair(logic_kernels(context)->equal, arguments, map);
}

static bool map_less(td_context *context, const td_argument *arguments, td_map *map) {
    return test_pair(logic_kernels(context)->less, arguments, map);
}

static bool map_less_or_equal(td_context *context, const td_argument *arguments, td_map *map) {
    return test_pair(logic_kernels(context)->less_or_equal, arguments, map);
}

static bool map_greater(td_context *context, const td_argument *arguments, td_map *map) {
    return test_swapped_pair(logic_kernels(context)->less, arguments, map);
}

static bool map_greater_or_equal(td_context *context, const td_argument *arguments, td_map *map) {
    return test_swapped_pair(logic_kernels(context)->less_or_equal, arguments, map);
}

static bool map_and(td_context *context, const td_argument *arguments, td_map *map) {
    return test_pair(logic_kernels(context)->both, arguments, map);
}

static bool map_or(td_context *context, const td_argument *arguments, td_map *map) {
    return test_pair(logic_kernels(context)->either, arguments, map);
}

static bool map_not(td_context *context, const td_argument *arguments, td_map *map) {
    td_map_take(map, "x", &arguments[0].tensor);
    return test(logic_kernels(context)->negate, map);
}

#define SIDES(set) TD_PAIR_PARAMETERS(set, "The left side.", "The right side.")

const td_op td_op_equal = {
    .name = "equal",
    .summary = "Tests a == b element by element. NaN gives false.",
    .parameters = SIDES(0),
    .results = (const td_result[]){{.name = "y", .summary = "True where a == b."}, {0}},
    .flags = TD_COMPARES,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[false,true,false]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_equal},
};

const td_op td_op_less = {
    .name = "less",
    .summary = "Tests a < b element by element. NaN gives false.",
    .parameters = SIDES(TD_NUMBERS),
    .results = (const td_result[]){{.name = "y", .summary = "True where a < b."}, {0}},
    .flags = TD_COMPARES,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[true,false,false]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_less},
};

const td_op td_op_less_or_equal = {
    .name = "less_or_equal",
    .summary = "Tests a <= b element by element. NaN gives false.",
    .parameters = SIDES(TD_NUMBERS),
    .results = (const td_result[]){{.name = "y", .summary = "True where a <= b."}, {0}},
    .flags = TD_COMPARES,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[true,true,false]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_less_or_equal},
};

const td_op td_op_greater = {
    .name = "greater",
    .summary = "Tests a > b element by element. NaN gives false.",
    .parameters = SIDES(TD_NUMBERS),
    .results = (const td_result[]){{.name = "y", .summary = "True where a > b."}, {0}},
    .flags = TD_COMPARES,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[false,false,true]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_greater},
};

const td_op td_op_greater_or_equal = {
    .name = "greater_or_equal",
    .summary = "Tests a >= b element by element. NaN gives false.",
    .parameters = SIDES(TD_NUMBERS),
    .results = (const td_result[]){{.name = "y", .summary = "True where a >= b."}, {0}},
    .flags = TD_COMPARES,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[false,true,true]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_greater_or_equal},
};

const td_op td_op_and = {
    .name = "and",
    .summary = "The logical and of two masks.",
    .parameters = SIDES(TD_SET(TD_BOOL)),
    .results = (const td_result[]){{.name = "y", .summary = "True where both are true."}, {0}},
    .example_request = "{\"a\":[true,true,false],\"b\":[true,false,false]}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[true,false,false]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_and},
};

const td_op td_op_or = {
    .name = "or",
    .summary = "The logical or of two masks.",
    .parameters = SIDES(TD_SET(TD_BOOL)),
    .results = (const td_result[]){{.name = "y", .summary = "True where either is true."}, {0}},
    .example_request = "{\"a\":[true,true,false],\"b\":[true,false,false]}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[true,true,false]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_or},
};

const td_op td_op_not = {
    .name = "not",
    .summary = "Inverts a mask.",
    .parameters =
        (const td_parameter[]){
            {.name = "x",
             .kind = TD_TENSOR,
             .typing = TD_SHARED_DTYPE,
             .dtypes = TD_SET(TD_BOOL),
             .summary = "The mask."},
            {0},
        },
    .results = (const td_result[]){{.name = "y", .summary = "True where x is false."}, {0}},
    .example_request = "{\"x\":[true,false]}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[2],\"data\":[false,true]}}",
    .run = td_run_map,
    .data = &(const td_elementwise){map_not},
};
