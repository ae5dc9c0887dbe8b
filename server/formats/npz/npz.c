// NumPy's .npz: a zip archive with one NAME.npy for each tensor.
#include "server/formats/npz/npz.h"

#include "server/formats/foreign.h"
#include "server/formats/npy/npy.h"
#include "server/formats/scipy/scipy.h"
#include "server/formats/values.h"

// The length of the name without its suffix.
static size_t stem_length(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, NPZ_SUFFIX) == 0 ? (size_t)(dot - name) : strlen(name);
}

static archive_member *find_member(const archive_members *members, const char *stem) {
    for (size_t i = 0; i < members->count; i++) {
        const char *name = members->items[i].name;
        if (stem_length(name) == strlen(stem) && strncmp(name, stem, strlen(stem)) == 0) {
            return &members->items[i];
        }
    }
    return NULL;
}

bool npz_check_new(const decoder *in, const char *name) {
    if (td_values_find(&in->values, name)) {
        return td_fail(in->context, TD_MALFORMED_BODY, "two tensors have the name \"%.64s\"; rename one",
                       name);
    }
    return td_keep_going(in->context);
}

static bool blame_member(td_context *context, const archive_member *member) {
    td_error_prefix(&context->error, "member \"%.64s\"", member->name);
    return false;
}

static bool add_member(decoder *in, const archive_member *member) {
    const char *name = td_copy_text(in->context, member->name, stem_length(member->name));
    if (!name || !npz_check_new(in, name)) {
        return false;
    }
    td_tensor tensor;
    bool is_npy = format_npy.recognise(member->bytes);
    if (!(is_npy || foreign_refuse(in->context, member->bytes)) ||
        !npy_read(in->context, member->bytes, &tensor)) {
        return values_add_refusal(in, name) || blame_member(in->context, member);
    }
    if (member->inflated && tensor.buffer != member->bytes.buffer) {
        td_free(in->context, (void *)member->bytes.data);
    }
    return values_add_tensor(in, name, &tensor);
}

static bool add_members(decoder *in, const archive_members *members, const archive_member *left_out) {
    for (size_t i = 0; i < members->count; i++) {
        if (&members->items[i] != left_out && !add_member(in, &members->items[i])) {
            return false;
        }
    }
    return true;
}

// A string named "format" beside "data" marks a file of SciPy's.
static bool read_members(decoder *in, const archive_members *members) {
    const archive_member *label = find_member(members, "data") ? find_member(members, "format") : NULL;
    npy_header header;
    if (label && !npy_read_header(in->context, label->bytes, &header)) {
        return blame_member(in->context, label);
    }
    scipy_layout_name layout;
    if (!label || !scipy_read_layout_name(&header, label->bytes, &layout)) {
        return add_members(in, members, NULL);
    }
    decoder parts = {.context = in->context, .picker = in->picker};
    return add_members(&parts, members, label) && scipy_read(in, layout.text, &parts.values);
}

static bool decode(decoder *in, byte_span bytes) {
    archive_members members;
    bool read = archive_read(in, bytes, &members) && read_members(in, &members);
    if (!read) {
        td_error_prefix(&in->context->error, "npz");
    }
    return read;
}

static const char *objection(const td_values *results) {
    for (size_t i = 0; i < results->count; i++) {
        if (strlen(results->items[i].name) > ARCHIVE_MAX_NAME - strlen(NPZ_SUFFIX)) {
            return "cannot hold a name of more than 65531 bytes";
        }
    }
    return npy_dtype_objection(results);
}

bool npz_write_member(archive_writer *writer, const char *name, const td_tensor *tensor) {
    npy_preamble preamble = npy_preamble_of(tensor);
    byte_span head = {preamble.bytes, preamble.size, NULL};
    byte_span data = {tensor->data, td_tensor_bytes(tensor), tensor->buffer};
    return archive_add(writer, name, NPZ_SUFFIX, head, data);
}

static bool encode(td_context *context, size_t max_memory, const td_values *results, reply *out) {
    (void)max_memory;
    archive_writer writer = {.context = context, .out = out};
    for (size_t i = 0; i < results->count; i++) {
        if (!npz_write_member(&writer, results->items[i].name, &results->items[i].tensor)) {
            return false;
        }
    }
    return archive_finish(&writer);
}

const format format_npz = {
    .name = "npz",
    .media_type = NPZ_MEDIA_TYPE,
    .recognise = archive_recognise,
    .decode = decode,
    .objection = objection,
    .encode = encode,
};
