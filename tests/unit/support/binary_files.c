#include "tests/unit/support/binary_files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

td_tensor random_small_tensor(td_context *context, test_random *random, td_dtype_set dtypes) {
    int64_t shape[5];
    int rank = (int)random_between(random, 0, TD_COUNT(shape));
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = random_between(random, 0, 19) ? random_between(random, 1, 5) : 0;
    }
    return random_tensor(context, random, random_dtype(random, dtypes), rank, shape);
}

static uint8_t *room(td_context *context, size_t size) {
    uint8_t *memory = td_allocate(context, size, 1);
    assert_non_null(memory);
    return memory;
}

static uint8_t *append(uint8_t *at, const void *data, size_t size) {
    return size > 0 ? mempcpy(at, data, size) : at;
}

byte_span span_join(td_context *context, byte_span first, byte_span second) {
    uint8_t *data = room(context, first.size + second.size);
    append(append(data, first.data, first.size), second.data, second.size);
    return (byte_span){data, first.size + second.size, td_buffer_of(data)};
}

byte_span span_copy(td_context *context, const void *data, size_t size) {
    return span_join(context, (byte_span){data, size, NULL}, (byte_span){0});
}

byte_span npy_with_header(td_context *context, int version, const char *header, const void *data,
                          size_t size) {
    size_t length = strlen(header);
    uint8_t start[12] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', (uint8_t)version, 0, (uint8_t)length, (uint8_t)(length >> 8)};
    byte_span head = span_join(context, (byte_span){start, version == 1 ? 10 : 12, NULL},
                               (byte_span){(const uint8_t *)header, length, NULL});
    return span_join(context, head, (byte_span){data, size, NULL});
}

static size_t fortran_index(const td_tensor *tensor, size_t row_major) {
    size_t index = 0;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        size_t length = (size_t)tensor->shape[axis];
        index = index * length + row_major % length;
        row_major /= length;
    }
    return index;
}

byte_span npy_file(td_context *context, const td_tensor *tensor, npy_style style) {
    size_t width = td_dtype_size(tensor->dtype);
    uint8_t *data = room(context, td_tensor_bytes(tensor));
    for (size_t i = 0; i < tensor->count; i++) {
        uint8_t *to = data + width * (style.fortran_order ? fortran_index(tensor, i) : i);
        for (size_t byte = 0; byte < width; byte++) {
            to[style.big_endian ? width - 1 - byte : byte] =
                ((const uint8_t *)tensor->data)[i * width + byte];
        }
    }
    char header[1024];
    int used =
        sprintf(header, "{'descr': '%c%c%zu', 'fortran_order': %s, 'shape': (", style.big_endian ? '>' : '<',
                td_dtype_name(tensor->dtype)[0], width, style.fortran_order ? "True" : "False");
    for (int axis = 0; axis < tensor->rank; axis++) {
        used += sprintf(header + used, "%" PRId64 ",", tensor->shape[axis]);
    }
    (void)sprintf(header + used, ")}%*s\n", style.padding, "");
    return npy_with_header(context, style.version ? style.version : 1, header, data, td_tensor_bytes(tensor));
}

// Each digit of `widths` is the size in bytes of one little-endian number.
static void put_numbers(FILE *file, const char *widths, const uint64_t *numbers) {
    for (size_t i = 0; widths[i]; i++) {
        assert_int_equal(fwrite(&numbers[i], (size_t)(widths[i] - '0'), 1, file), 1);
    }
}
#define PUT(file, widths, ...) put_numbers(file, widths, (const uint64_t[]){__VA_ARGS__})

static void put_bytes(FILE *file, const void *data, size_t size) {
    assert_int_equal(size > 0 ? fwrite(data, 1, size, file) : 0, size);
}

// Raw deflate is zlib's format without its 2 bytes of header and 4 of checksum.
static byte_span deflated(td_context *context, byte_span bytes) {
    uLongf size = compressBound(bytes.size);
    uint8_t *data = room(context, size);
    assert_int_equal(compress2(data, &size, bytes.data, bytes.size, Z_BEST_SPEED), Z_OK);
    return (byte_span){data + 2, size - 6, NULL};
}

static void put_member(td_context *context, FILE *file, FILE *directory, const zip_test_member *member,
                       bool zip64) {
    byte_span packed = member->deflated ? deflated(context, member->bytes) : member->bytes;
    uint64_t method = member->method ? member->method : (unsigned)member->deflated * Z_DEFLATED;
    uint64_t crc = crc32_z(0, member->bytes.data, member->bytes.size);
    uint64_t size = member->size ? member->size : member->bytes.size;
    uint64_t packed_size = member->packed_size ? member->packed_size : packed.size;
    uint64_t offset = (uint64_t)ftell(file);
    uint64_t wide = zip64 ? UINT32_MAX : 0;
    size_t name_size = strlen(member->name);

    PUT(file, "4222444422", 0x04034B50, 45, member->flags, method, 0, crc, packed_size, size, name_size, 0);
    put_bytes(file, member->name, name_size);
    put_bytes(file, packed.data, packed.size);
    PUT(directory, "422224444222444", 0x02014B50, 45, 45, member->flags, method, 0, crc, packed_size | wide,
        size | wide, name_size, zip64 ? 28 : 0, 0, 0, 0, offset | wide);
    put_bytes(directory, member->name, name_size);
    if (zip64) {
        PUT(directory, "22888", 1, 24, size, packed_size, offset);
    }
}

byte_span zip_file(td_context *context, const zip_test_member *members, size_t count, bool zip64) {
    char *data, *records;
    size_t size, records_size;
    FILE *file = open_memstream(&data, &size);
    FILE *directory = open_memstream(&records, &records_size);
    for (size_t i = 0; i < count; i++) {
        put_member(context, file, directory, &members[i], zip64);
    }
    assert_int_equal(fclose(directory), 0);
    uint64_t offset = (uint64_t)ftell(file);
    uint64_t wide = zip64 ? UINT32_MAX : 0;
    put_bytes(file, records, records_size);
    if (zip64) {
        PUT(file, "482288888", 0x06064B50, 44, 45, 45, 0, count, count, records_size, offset);
        PUT(file, "4484", 0x07064B50, 0, offset + records_size, 1);
    }
    PUT(file, "4422442", 0x06054B50, 0, count | wide, count | wide, records_size | wide, offset | wide, 0);
    assert_int_equal(fclose(file), 0);
    byte_span bytes = span_copy(context, data, size);
    free(records);
    free(data);
    return bytes;
}

decoder decoder_for(td_context *context) {
    return (decoder){.context = context, .max_body = 1 << 30, .unpack_allowance = 1 << 30};
}

td_values decode_with(td_context *context, const format *kind, byte_span bytes) {
    decoder in = decoder_for(context);
    assert_true(kind->recognise(bytes));
    if (!kind->decode(&in, bytes)) {
        fail_msg("%s", context->error.message);
    }
    return in.values;
}

void assert_decode_fails(td_context *context, const format *kind, byte_span bytes, td_code code,
                         const char *text) {
    decoder in = decoder_for(context);
    if (kind->decode(&in, bytes)) {
        fail_msg("%zu bytes were read; expected \"%s\"", bytes.size, text);
    }
    assert_error(context, code, text);
}

void assert_prefixes_fail(td_context *context, const format *kind, byte_span bytes) {
    for (size_t size = 0; size < bytes.size; size++) {
        char place[32];
        (void)sprintf(place, "byte %zu:", size);
        td_scope scope = td_scope_open(context);
        assert_decode_fails(context, kind, span_copy(context, bytes.data, size), TD_MALFORMED_BODY, place);
        td_scope_discard(context, scope);
    }
}

void assert_survives_damage(td_context *context, const format *kind, byte_span bytes, test_random *random) {
    const td_code faults[] = {TD_OK, TD_MALFORMED_BODY, TD_INVALID_ARGUMENT, TD_TOO_LARGE,
                              TD_UNSUPPORTED_FORMAT};
    for (int round = 0; round < 500; round++) {
        td_scope scope = td_scope_open(context);
        byte_span copy = span_copy(context, bytes.data, bytes.size);
        for (int64_t changes = random_between(random, 1, 3); changes > 0; changes--) {
            ((uint8_t *)copy.data)[random_between(random, 0, (int64_t)copy.size - 1)] =
                (uint8_t)random_bits(random);
        }
        decoder in = decoder_for(context);
        bool read = kind->decode(&in, copy);
        assert_int_equal(read, context->error.code == TD_OK);
        size_t i = 0;
        while (i < TD_COUNT(faults) && faults[i] != context->error.code) {
            i++;
        }
        assert_true(i < TD_COUNT(faults));
        context->error = (td_error){0};
        td_scope_discard(context, scope);
    }
}

reply encode_with(td_context *context, const format *kind, const td_values *results) {
    reply out = {0};
    assert_null(kind->objection(results));
    assert_true(kind->encode(context, 1 << 30, results, &out));
    return out;
}

byte_span joined_reply(td_context *context, const reply *out) {
    uint8_t *data = room(context, out->size);
    uint8_t *at = data;
    for (size_t i = 0; i < out->part_count; i++) {
        at = append(at, out->parts[i].data, out->parts[i].size);
    }
    return (byte_span){data, (size_t)(at - data), td_buffer_of(data)};
}

size_t borrowed_offset(const reply *out, const void *data) {
    size_t offset = 0;
    for (size_t i = 0; i < out->part_count; offset += out->parts[i++].size) {
        if (out->parts[i].data == data) {
            return offset;
        }
    }
    fail_msg("the reply copies the tensor");
    return 0;
}
