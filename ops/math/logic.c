// The ops that give bools: comparisons, and, or and not.
#include "ops/math/broadcast.h"

static bool test(td_context *context, const map_family loops, td_operands operands, td_tensor *y) {
    return td_broadcast(context, loops[operands.items[0].tensor->dtype], operands, TD_BOOL, y);
}

static td_operands swapped_pair(const td_argument *arguments) {
    td_operands pair = td_operand_pair(arguments);
    return (td_operands){{pair.items[1], pair.items[0]}};
}

static bool run_equal(td_context *context, const td_argument *arguments, td_tensor *results) {
    return test(context, logic_kernels(context)->equal, td_operand_pair(arguments), results);
}

static bool run_less(td_context *context, const td_argument *arguments, td_tensor *results) {
    return test(context, logic_kernels(context)->less, td_operand_pair(arguments), results);
}

static bool run_less_or_equal(td_context *context, const td_argument *arguments, td_tensor *results) {
    return test(context, logic_kernels(context)->less_or_equal, td_operand_pair(arguments), results);
}

static bool run_greater(td_context *context, const td_argument *arguments, td_tensor *results) {
    return test(context, logic_kernels(context)->less, swapped_pair(arguments), results);
}

static bool run_greater_or_equal(td_context *context, const td_argument *arguments, td_tensor *results) {
    return test(context, logic_kernels(context)->less_or_equal, swapped_pair(arguments), results);
}

static bool run_and(td_context *context, const td_argument *arguments, td_tensor *results) {
    return test(context, logic_kernels(context)->both, td_operand_pair(arguments), results);
}

static bool run_or(td_context *context, const td_argument *arguments, td_tensor *results) {
    return test(context, logic_kernels(context)->either, td_operand_pair(arguments), results);
}

static bool run_not(td_context *context, const td_argument *arguments, td_tensor *results) {
    return test(context, logic_kernels(context)->negate, (td_operands){{{"x", &arguments[0].tensor}}},
                results);
}

#define SIDES(set) TD_PAIR_PARAMETERS(set, "The left side.", "The right side.")

const td_op td_op_equal = {
    .name = "equal",
    .summary = "Tests a == b element by element. NaN gives false.",
    .parameters = SIDES(0),
    .results = (const td_result[]){{"y", "True where a == b."}, {0}},
    .flags = TD_COMPARES,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[false,true,false]}}",
    .run = run_equal,
};

const td_op td_op_less = {
    .name = "less",
    .summary = "Tests a < b element by element. NaN gives false.",
    .parameters = SIDES(TD_NUMBERS),
    .results = (const td_result[]){{"y", "True where a < b."}, {0}},
    .flags = TD_COMPARES,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[true,false,false]}}",
    .run = run_less,
};

const td_op td_op_less_or_equal = {
    .name = "less_or_equal",
    .summary = "Tests a <= b element by element. NaN gives false.",
    .parameters = SIDES(TD_NUMBERS),
    .results = (const td_result[]){{"y", "True where a <= b."}, {0}},
    .flags = TD_COMPARES,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[true,true,false]}}",
    .run = run_less_or_equal,
};

const td_op td_op_greater = {
    .name = "greater",
    .summary = "Tests a > b element by element. NaN gives false.",
    .parameters = SIDES(TD_NUMBERS),
    .results = (const td_result[]){{"y", "True where a > b."}, {0}},
    .flags = TD_COMPARES,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[false,false,true]}}",
    .run = run_greater,
};

const td_op td_op_greater_or_equal = {
    .name = "greater_or_equal",
    .summary = "Tests a >= b element by element. NaN gives false.",
    .parameters = SIDES(TD_NUMBERS),
    .results = (const td_result[]){{"y", "True where a >= b."}, {0}},
    .flags = TD_COMPARES,
    .example_request = "{\"a\":[1,2,3],\"b\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[false,true,true]}}",
    .run = run_greater_or_equal,
};

const td_op td_op_and = {
    .name = "and",
    .summary = "The logical and of two masks.",
    .parameters = SIDES(TD_SET(TD_BOOL)),
    .results = (const td_result[]){{"y", "True where both are true."}, {0}},
    .example_request = "{\"a\":[true,true,false],\"b\":[true,false,false]}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[true,false,false]}}",
    .run = run_and,
};

const td_op td_op_or = {
    .name = "or",
    .summary = "The logical or of two masks.",
    .parameters = SIDES(TD_SET(TD_BOOL)),
    .results = (const td_result[]){{"y", "True where either is true."}, {0}},
    .example_request = "{\"a\":[true,true,false],\"b\":[true,false,false]}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[3],\"data\":[true,true,false]}}",
    .run = run_or,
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
    .results = (const td_result[]){{"y", "True where x is false."}, {0}},
    .example_request = "{\"x\":[true,false]}",
    .example_reply = "{\"y\":{\"dtype\":\"bool\",\"shape\":[2],\"data\":[false,true]}}",
    .run = run_not,
};
