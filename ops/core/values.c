#include "tensord/op.h"

#include <string.h>

static bool grow(td_context *context, td_values *values) {
    size_t capacity = values->capacity ? 2 * values->capacity : 4;
    td_value *items = td_allocate(context, capacity, sizeof *items);
    if (!items) {
        return false;
    }
    if (values->count > 0) {
        memcpy(items, values->items, values->count * sizeof *items);
    }
    td_free(context, values->items);
    values->items = items;
    values->capacity = capacity;
    return true;
}

td_value *td_values_add(td_context *context, td_values *values, const char *name) {
    if (values->count == TD_MAX_VALUES) {
        td_error_set(&context->error, TD_TOO_LARGE, "a request holds at most %d tensors and arguments",
                     TD_MAX_VALUES);
        return NULL;
    }
    if (values->count == values->capacity && !grow(context, values)) {
        return NULL;
    }
    td_value *value = &values->items[values->count++];
    *value = (td_value){.name = name};
    return value;
}

td_value *td_values_find(const td_values *values, const char *name) {
    for (size_t i = 0; i < values->count; i++) {
        if (strcmp(values->items[i].name, name) == 0) {
            return &values->items[i];
        }
    }
    return NULL;
}
