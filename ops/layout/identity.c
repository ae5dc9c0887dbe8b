#include "ops/core/descriptor.h"

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    (void)context;
    const td_values *tensors = &node->arguments[0].values;
    for (size_t i = 0; i < tensors->count; i++) {
        results[i] = tensors->items[i].tensor;
    }
    return true;
}

static bool name_results(td_context *context, const td_argument *arguments, td_values *names) {
    const td_values *tensors = &arguments[0].values;
    for (size_t i = 0; i < tensors->count; i++) {
        if (!td_values_add(context, names, tensors->items[i].name)) {
            return false;
        }
    }
    return true;
}

const td_op td_op_identity = {
    .name = "identity",
    .summary = "Returns its tensors unchanged, which converts them between formats.",
    .parameters = TD_PARAMETERS(TD_PARAMETER(
        "x", TD_ANYTHING, "Any tensors, under any names. A nameless one is x.", .dtypes = TD_ALL_DTYPES)),
    .results = TD_RESULTS(TD_RESULT("x", "The same tensors, under the same names.")),
    .flags = TD_MOVES | TD_READS_IN_PLACE,
    .example_request = "{\"x\":{\"dtype\":\"float32\",\"shape\":[2,2],\"data\":[1,2,3,4.5]}}",
    .example_reply = "{\"x\":{\"dtype\":\"float32\",\"shape\":[2,2],\"data\":[[1.0,2.0],[3.0,4.5]]}}",
    .run = run,
    .name_results = name_results,
};
