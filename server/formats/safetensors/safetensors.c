// The safetensors format and its writer.
#include "server/formats/safetensors/safetensors.h"

#include "server/formats/binary/header_text.h"
#include "server/text/json_cursor.h"
#include "server/text/json_quote.h"

#include <stdio.h>

enum {
    DATA_ALIGNMENT = 64,
    // Enough for a tensor's entry, apart from its name and its dimensions.
    ENTRY_ROOM = 128,
};

// Tensors are written widest elements first. The format forbids padding, so only this order aligns them all.
static const size_t widths[] = {8, 4, 2, 1};

// There is no magic number, but a length below 4 GiB ends in four zero bytes, which no text has.
static bool recognise(byte_span bytes) {
    if (bytes.size <= SAFETENSORS_LENGTH_SIZE ||
        binary_get(bytes.data, SAFETENSORS_LENGTH_SIZE) > UINT32_MAX) {
        return false;
    }
    char first = (char)bytes.data[SAFETENSORS_LENGTH_SIZE];
    return first == '{' || json_is_space(first);
}

static const char *objection(const td_values *results) {
    for (size_t i = 0; i < results->count; i++) {
        if (!td_dtype_spellings[results->items[i].tensor.dtype].safetensors) {
            return "cannot hold one of these dtypes";
        }
        if (strlen(results->items[i].name) > SAFETENSORS_MAX_NAME) {
            return "cannot hold a name of more than 1024 bytes";
        }
    }
    return td_values_find(results, SAFETENSORS_METADATA) ? "reserves the name " SAFETENSORS_METADATA : NULL;
}

static size_t bytes_wider_than(const td_values *results, size_t width) {
    size_t total = 0;
    for (size_t i = 0; i < results->count; i++) {
        const td_tensor *tensor = &results->items[i].tensor;
        total += td_dtype_size(tensor->dtype) > width ? td_tensor_bytes(tensor) : 0;
    }
    return total;
}

static char *put_entries(char *at, const td_values *results) {
    size_t next_offsets[sizeof(uint64_t) + 1] = {0};
    for (size_t i = 0; i < TD_COUNT(widths); i++) {
        next_offsets[widths[i]] = bytes_wider_than(results, widths[i]);
    }
    for (size_t i = 0; i < results->count; i++) {
        const td_value *result = &results->items[i];
        const td_tensor *tensor = &result->tensor;
        size_t *offset = &next_offsets[td_dtype_size(tensor->dtype)];
        size_t end = *offset + td_tensor_bytes(tensor);
        header_sizes sizes = header_sizes_text(tensor, ",");
        at = json_quote(stpcpy(at, i > 0 ? "," : ""), result->name, strlen(result->name));
        at += snprintf(at, ENTRY_ROOM + strlen(sizes.text),
                       ":{\"dtype\":\"%s\",\"shape\":[%s],\"data_offsets\":[%zu,%zu]}",
                       td_dtype_spellings[tensor->dtype].safetensors, sizes.text, *offset, end);
        *offset = end;
    }
    return at;
}

static bool write_header(td_context *context, const td_values *results, reply *out) {
    size_t room = SAFETENSORS_LENGTH_SIZE + sizeof "{}" + DATA_ALIGNMENT;
    for (size_t i = 0; i < results->count; i++) {
        const td_value *result = &results->items[i];
        room += JSON_QUOTED_SIZE(strlen(result->name)) + ENTRY_ROOM +
                strlen(header_sizes_text(&result->tensor, ",").text);
    }
    char *start = reply_reserve(context, out, room);
    if (!start) {
        return false;
    }
    char *end = stpcpy(put_entries(stpcpy(start + SAFETENSORS_LENGTH_SIZE, "{"), results), "}");
    size_t used = (size_t)(end - start);
    size_t size = td_piece_count(used, DATA_ALIGNMENT) * DATA_ALIGNMENT;
    memset(end, ' ', size - used);
    binary_put((uint8_t *)start, SAFETENSORS_LENGTH_SIZE, size - SAFETENSORS_LENGTH_SIZE);
    return reply_commit(context, out, size);
}

static bool encode(td_context *context, size_t max_memory, const td_values *results, reply *out) {
    (void)max_memory;
    bool written = write_header(context, results, out);
    for (size_t pass = 0; pass < TD_COUNT(widths); pass++) {
        for (size_t i = 0; written && i < results->count; i++) {
            const td_tensor *tensor = &results->items[i].tensor;
            written = td_dtype_size(tensor->dtype) != widths[pass] || binary_write(context, tensor, out);
        }
    }
    return written;
}

const format format_safetensors = {
    .name = "safetensors",
    .media_type = "application/x-safetensors",
    .recognise = recognise,
    .decode = safetensors_decode,
    .objection = objection,
    .encode = encode,
};
