#include "server/formats/npy/npy.h"

#include "server/formats/values.h"

// Fortran order is the row-major order of the transpose. `tensor` comes in described.
static bool read_transposed(td_context *context, byte_span data, size_t offset, binary_order order,
                            td_tensor *tensor) {
    td_tensor stored = *tensor;
    if (!binary_read(context, data, offset, order, &stored)) {
        return false;
    }
    int axes[TD_MAX_RANK];
    for (int axis = 0; axis < stored.rank; axis++) {
        axes[axis] = stored.rank - 1 - axis;
        stored.shape[axis] = tensor->shape[axes[axis]];
    }
    if (!td_tensor_permute(context, &stored, axes, tensor)) {
        return false;
    }
    if (stored.buffer != data.buffer && stored.buffer != tensor->buffer) {
        td_free(context, stored.data);
    }
    return true;
}

bool npy_read(td_context *context, byte_span file, td_tensor *tensor) {
    npy_header header;
    td_dtype dtype;
    binary_order order;
    if (!npy_read_header(context, file, &header) || !npy_read_dtype(context, &header, &dtype, &order) ||
        !td_tensor_describe(context, dtype, header.shape.rank, header.shape.sizes, tensor)) {
        return false;
    }
    byte_span data = span_from(file, header.data_offset);
    if (header.fortran_order && tensor->rank > 1 && tensor->count > 1) {
        return read_transposed(context, data, header.data_offset, order, tensor);
    }
    return binary_read(context, data, header.data_offset, order, tensor);
}

static bool recognise(byte_span bytes) {
    return span_starts_with(bytes, NPY_MAGIC);
}

static bool decode(decoder *in, byte_span bytes) {
    td_tensor tensor;
    if (!npy_read(in->context, bytes, &tensor)) {
        td_error_prefix(&in->context->error, "npy");
        return false;
    }
    return values_add_tensor(in, "", &tensor);
}

static const char *objection(const td_values *results) {
    const char *reason = binary_single_objection(results);
    return reason ? reason : npy_dtype_objection(results);
}

static bool encode(td_context *context, size_t max_memory, const td_values *results, reply *out) {
    (void)max_memory;
    const td_tensor *tensor = &results->items[0].tensor;
    npy_preamble preamble = npy_preamble_of(tensor);
    return reply_copy(context, out, preamble.bytes, preamble.size) && binary_write(context, tensor, out);
}

const format format_npy = {
    .name = "npy",
    .media_type = "application/x-npy",
    .recognise = recognise,
    .decode = decode,
    .objection = objection,
    .encode = encode,
};
