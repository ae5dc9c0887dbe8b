#include "server/formats/values.h"

typedef struct {
    td_literal base;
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
    return td_fail(context, TD_UNSUPPORTED_FORMAT, "%.64s: %s", name, ((const refusal *)base)->cause);
}

bool values_add_refusal(decoder *in, const char *name) {
    td_context *context = in->context;
    if (!in->defers_refusals || context->error.code != TD_UNSUPPORTED_FORMAT) {
        return false;
    }
    const td_error error = context->error;
    context->error = (td_error){0};
    size_t size = strlen(error.message) + 1;
    refusal *kept = td_allocate(context, 1, sizeof *kept + size);
    if (!kept) {
        return false;
    }
    kept->base.read = refuse;
    memcpy(kept->cause, error.message, size);
    return values_add_as(context, &in->values, &(td_value){.literal = &kept->base, .pipeable = true}, name);
}

bool values_check_supported(td_context *context, const td_value *value) {
    return !value->literal || value->literal->read != refuse ||
           td_value_read(context, value, &(td_tensor){0});
}
