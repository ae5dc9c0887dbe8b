// One item of a request's `outputs`.
#include "server/call/inference/reader.h"

typedef struct {
    const char *name;
    inference_form form;
    shared_parameters shared;
} output_object;

static bool read_parameter(json_cursor *cursor, json_text key, void *state) {
    output_object *output = state;
    if (shared_is_parameter(key)) {
        return shared_read_parameter(cursor, key, &output->shared);
    }
    return json_text_is(key, "binary_data") ? inference_read_form(cursor, &output->form)
                                            : inference_skip_parameter(cursor, key);
}

static bool read_parameters(json_cursor *cursor, void *state) {
    return json_each_member(cursor, read_parameter, state);
}

bool inference_read_output(json_cursor *cursor, void *reader) {
    static const json_field fields[] = {
        {"name", inference_read_name, offsetof(output_object, name), true},
        {"parameters", read_parameters, 0, false},
        {0},
    };
    td_context *context = cursor->context;
    inference_call *call = ((inference_reader *)reader)->call;
    output_object output = {0};
    if (!json_read_fields(cursor, "an output", fields, &output) ||
        !td_values_add(context, &call->outputs, output.name)) {
        return false;
    }
    if (shared_is_asked(&output.shared) &&
        !shared_add_output(context, &call->shared, &output.shared, call->outputs.count - 1)) {
        td_error_prefix(&context->error, "the output %.64s", output.name);
        return false;
    }
    if (!call->forms) {
        call->forms = td_allocate(context, TD_MAX_VALUES, sizeof *call->forms);
        if (!call->forms) {
            return false;
        }
        td_retain(td_buffer_of(call->forms));
    }
    call->forms[call->outputs.count - 1] = (uint8_t)output.form;
    return true;
}
