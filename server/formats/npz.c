// NumPy's .npz: a zip archive with one NAME.npy for each tensor.
#include "server/formats/npy.h"
#include "server/formats/zip_archive.h"

#define SUFFIX ".npy"

static void drop_suffix(char *name) {
    char *dot = strrchr(name, '.');
    if (dot && strcmp(dot, SUFFIX) == 0) {
        *dot = '\0';
    }
}

static bool add_member(decoder *in, const archive_member *member) {
    td_context *context = in->context;
    td_tensor tensor;
    if (!td_keep_going(context) || !npy_read(context, member->bytes, &tensor)) {
        td_error_prefix(&context->error, "member \"%.64s\"", member->name);
        return false;
    }
    if (tensor.buffer != member->bytes.buffer) {
        td_free(context, (void *)member->bytes.data);
    }
    drop_suffix(member->name);
    if (td_values_find(&in->values, member->name)) {
        return td_fail(context, TD_MALFORMED_BODY, "two tensors have the name \"%.64s\"; rename one",
                       member->name);
    }
    return binary_add_value(in, member->name, &tensor);
}

static bool decode(decoder *in, byte_span bytes) {
    archive_members members;
    bool read = archive_read(in, bytes, &members);
    for (size_t i = 0; read && i < members.count; i++) {
        read = add_member(in, &members.items[i]);
    }
    if (!read) {
        td_error_prefix(&in->context->error, "npz");
    }
    return read;
}

static const char *objection(const td_values *results) {
    for (size_t i = 0; i < results->count; i++) {
        if (strlen(results->items[i].name) > ARCHIVE_MAX_NAME - strlen(SUFFIX)) {
            return "cannot hold a name of more than 65531 bytes";
        }
    }
    return npy_dtype_objection(results);
}

static bool encode(td_context *context, const call_request *request, const td_values *results, reply *out) {
    (void)request;
    archive_writer writer = {.context = context, .out = out};
    for (size_t i = 0; i < results->count; i++) {
        const td_tensor *tensor = &results->items[i].tensor;
        npy_preamble preamble = npy_preamble_of(tensor);
        byte_span head = {preamble.bytes, preamble.size, NULL};
        byte_span data = {tensor->data, td_tensor_bytes(tensor), tensor->buffer};
        if (!archive_add(&writer, results->items[i].name, SUFFIX, head, data)) {
            return false;
        }
    }
    return archive_finish(&writer);
}

const format format_npz = {
    .name = "npz",
    .media_type = "application/x-npz",
    .recognise = archive_recognise,
    .decode = decode,
    .objection = objection,
    .encode = encode,
};
