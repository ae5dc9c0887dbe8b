#include "server/call/inference/shared.h"

#include "server/call/inference/bytes.h"
#include "server/formats/binary/binary.h"
#include "tensord/strings.h"

#include <inttypes.h>

// A smaller input is copied once, which costs less than a copy for each step that needs one.
#define LEAST_IN_PLACE ((size_t)4 << 10)
// A job that moves more than this is no small one, and must learn so before it writes to a region.
#define MOST_IN_SMALL_JOB ((size_t)1 << 20)

static uint8_t *span_data(const shared_span *span) {
    return span->region->data + span->offset;
}

static bool resolve(td_context *context, const shared_call *call, const shared_parameters *given,
                    shared_span *span) {
    if (!call->holds) {
        return td_invalid(context, "shared memory is off here; a request can name a region only where the "
                                   "setting shared_memory is given");
    }
    if (!given->region || !given->has_size) {
        return td_invalid(context,
                          "shared memory needs both shared_memory_region and shared_memory_byte_size");
    }
    const shared_region *region = regions_hold(context, call->holds, given->region);
    if (!region) {
        return false;
    }
    if (given->offset > region->range.size || given->size > region->range.size - given->offset) {
        return td_invalid(context,
                          "shared_memory_offset %" PRIu64 " and shared_memory_byte_size %" PRIu64
                          " reach beyond the %" PRIu64 " bytes of the region \"%s\"",
                          given->offset, given->size, region->range.size, region->name);
    }
    *span = (shared_span){region, given->offset, given->size};
    return true;
}

// The copy is checked, not the region, so what passed the check cannot change.
static bool read_copy(td_context *context, const shared_span *span, td_tensor *tensor) {
    uint8_t *copy = td_allocate(context, span->size, 1);
    if (!copy || !td_copy(context, copy, span_data(span), span->size)) {
        return false;
    }
    byte_span bytes = {copy, span->size, td_buffer_of(copy)};
    return tensor->dtype == TD_STRING
               ? inference_read_bytes(context, bytes, span->offset, tensor)
               : binary_read(context, bytes, span->offset, BINARY_LITTLE_ENDIAN, tensor);
}

static bool note_input(td_context *context, shared_call *call, const shared_span *span) {
    size_t count = call->input_count;
    // The list doubles at each power of two.
    if ((count & (count - 1)) == 0) {
        shared_span *grown = count == 0 ? td_allocate(context, 1, sizeof *span)
                                        : td_resize(context, call->inputs, 2 * count, sizeof *span);
        if (!grown) {
            return false;
        }
        call->inputs = grown;
    }
    call->inputs[call->input_count++] = *span;
    return true;
}

bool shared_read_input(td_context *context, shared_call *call, const shared_parameters *given,
                       td_tensor *tensor) {
    shared_span span;
    if (!resolve(context, call, given, &span) || !note_input(context, call, &span)) {
        return false;
    }
    if (tensor->dtype != TD_STRING && span.size != td_tensor_bytes(tensor)) {
        return td_invalid(context, "shared_memory_byte_size is %zu, but %s %s takes %zu bytes", span.size,
                          td_dtype_protocol_name(tensor->dtype), td_tensor_shape_text(tensor).text,
                          td_tensor_bytes(tensor));
    }
    if (tensor->dtype == TD_STRING || tensor->dtype == TD_BOOL || span.size < LEAST_IN_PLACE ||
        (uintptr_t)span_data(&span) % td_dtype_size(tensor->dtype) != 0) {
        return read_copy(context, &span, tensor);
    }
    tensor->data = span_data(&span);
    tensor->buffer = NULL;
    return td_expect_work(context, span.size > MOST_IN_SMALL_JOB ? SIZE_MAX : span.size);
}

bool shared_add_output(td_context *context, shared_call *call, const shared_parameters *given, size_t index) {
    if (!call->outputs) {
        call->outputs = td_allocate(context, TD_MAX_VALUES, sizeof *call->outputs);
        if (!call->outputs) {
            return false;
        }
        td_retain(td_buffer_of(call->outputs));
    }
    while (call->output_count <= index) {
        call->outputs[call->output_count++] = (shared_span){0};
    }
    return resolve(context, call, given, &call->outputs[index]);
}

// Two regions may be one file.
static bool overlap(const shared_span *a, const shared_span *b) {
    const file_range *a_file = &a->region->range, *b_file = &b->region->range;
    uint64_t a_start = a_file->offset + a->offset, b_start = b_file->offset + b->offset;
    return a_file->device == b_file->device && a_file->inode == b_file->inode &&
           a_start < b_start + b->size && b_start < a_start + a->size;
}

bool shared_prepare(td_context *context, shared_call *call) {
    if (call->input_count + call->output_count == 0) {
        return true;
    }
    for (size_t out = 0; out < call->output_count && !td_is_cancelled(context); out++) {
        for (size_t in = 0; shared_output(call, out) && in < call->input_count; in++) {
            call->overwrites_input |= overlap(&call->outputs[out], &call->inputs[in]);
        }
    }
    td_shared *shared = context->shared = &call->holds->shared;
    const shared_span *only = call->output_count == 1 && !call->overwrites_input ? call->outputs : NULL;
    shared->room = only && (uintptr_t)span_data(only) % TD_ALIGNMENT == 0 ? span_data(only) : NULL;
    shared->room_size = only ? only->size : 0;
    return td_expect_work(context, call->input_count * call->output_count * sizeof(shared_span)) &&
           regions_check_intact(context, call->holds);
}

bool shared_detach_results(td_context *context, const shared_call *call, const td_values *results) {
    for (size_t i = 0; context->shared && i < results->count; i++) {
        td_tensor *tensor = &results->items[i].tensor;
        if (!td_is_shared(context, tensor) || (shared_output(call, i) && !call->overwrites_input)) {
            continue;
        }
        td_buffer *earlier = tensor->buffer;
        if (!td_tensor_copy(context, tensor, tensor)) {
            return false;
        }
        td_retain(tensor->buffer);
        td_release(context, earlier);
    }
    return true;
}

static bool write_strings(td_context *context, const td_tensor *tensor, uint8_t *to) {
    for (size_t i = 0; i < tensor->count; i++) {
        td_string string = td_string_at(tensor, i);
        if (string.size > UINT32_MAX) {
            return td_fail(context, TD_NOT_ACCEPTABLE,
                           "a string of %zu bytes is too long for BYTES in shared memory", string.size);
        }
        binary_put(to, sizeof(uint32_t), string.size);
        to += sizeof(uint32_t);
        if (!td_copy(context, to, string.data, string.size)) {
            return false;
        }
        to += string.size;
    }
    return true;
}

static bool write_result(td_context *context, const td_tensor *tensor, uint8_t *to) {
    if (tensor->dtype == TD_STRING) {
        return write_strings(context, tensor, to);
    }
    return tensor->data == to || td_copy(context, to, tensor->data, td_tensor_bytes(tensor));
}

bool shared_write_results(td_context *context, const shared_call *call, const td_values *results) {
    size_t most_bytes = 0;
    for (size_t i = 0; i < call->output_count; i++) {
        const td_tensor *tensor = &results->items[i].tensor;
        size_t size = tensor->dtype == TD_STRING ? call->outputs[i].size : td_tensor_bytes(tensor);
        most_bytes += shared_output(call, i) ? size : 0;
    }
    bool written = most_bytes <= MOST_IN_SMALL_JOB || td_expect_work(context, SIZE_MAX);
    for (size_t i = 0; written && i < call->output_count; i++) {
        written = !shared_output(call, i) ||
                  write_result(context, &results->items[i].tensor, span_data(&call->outputs[i]));
    }
    td_release(context, td_buffer_of(call->outputs));
    return written && (!context->shared || regions_check_intact(context, call->holds));
}
