#include "server/formats/values.h"

typedef struct {
    td_literal base;
    td_code code;
    char cause[];
} refusal;

bool values_add_as(td_context *context, td_values *values, const td_value *value, const char *name) {
    td_value *added = td_values_add(context, values, name);
    if (added) {
        *added = *value;
        added->name = name;
    }
    return added != NULL;
}

bool values_add_tensor(decoder *in, const char *name, const td_tensor *tensor) {
    return values_add_as(in->context, &in->values, &(td_value){.tensor = *tensor, .pipeable = true}, name);
}

static bool refuse(td_context *context, const td_literal *base, const char *name, td_dtype dtype,
                   td_tensor *tensor) {
    (void)dtype;
    (void)tensor;
    const refusal *kept = (const refusal *)base;
    return td_fail(context, kept->code, "%.64s: %s", name, kept->cause);
}

bool values_add_refusal(decoder *in, const char *name) {
    return in->context->error.code == TD_UNSUPPORTED_FORMAT && values_add_unreadable(in, name);
}

bool values_add_unreadable(decoder *in, const char *name) {
    td_context *context = in->context;
    td_code code = context->error.code;
    if (!in->picker ||
        (code != TD_UNSUPPORTED_FORMAT && code != TD_MALFORMED_BODY && code != TD_INVALID_ARGUMENT)) {
        return false;
    }
    const td_error error = context->error;
    context->error = (td_error){0};
    size_t size = strlen(error.message) + 1;
    refusal *kept = td_allocate(context, 1, sizeof *kept + size);
    if (!kept) {
        return false;
    }
    kept->base = (td_literal){.read = refuse};
    kept->code = code;
    memcpy(kept->cause, error.message, size);
    return values_add_as(context, &in->values, &(td_value){.literal = &kept->base, .pipeable = true}, name);
}

bool values_op_declares(const td_op *op, const char *name) {
    const td_parameter *parameter = op ? td_op_parameter(op, name) : NULL;
    return parameter && parameter->kind != TD_ANYTHING;
}

bool values_is_stand_in(const td_value *value) {
    return value->literal && value->literal->read == refuse;
}

bool values_check_supported(td_context *context, const td_value *value) {
    return !values_is_stand_in(value) || td_value_read(context, value, &(td_tensor){0});
}
