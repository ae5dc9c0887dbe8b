#include "server/formats/binary/header_text.h"
#include "server/formats/safetensors/safetensors.h"
#include "server/formats/values.h"
#include "server/text/json_cursor.h"
#include "server/text/words.h"

#include <stdlib.h>

// The limit of the format's own library.
#define MAX_HEADER_SIZE 100000000

// Where a tensor's bytes lie after the header.
typedef struct {
    size_t begin, end;
    // Its place among the decoder's values.
    size_t value;
} extent;

typedef struct {
    decoder *in;
    extent *extents;
    size_t count, capacity;
} layout;

typedef enum { KEY_DTYPE, KEY_SHAPE, KEY_OFFSETS, KEY_COUNT } entry_key;

static const char *const keys[KEY_COUNT] = {"dtype", "shape", "data_offsets"};

typedef struct {
    bool seen[KEY_COUNT];
    json_text dtype;
    header_shape shape, offsets;
} entry;

static bool read_size(json_cursor *cursor, void *state) {
    header_shape *list = state;
    if (list->rank == TD_MAX_RANK) {
        return json_fail(cursor, "a list has more than the limit of %d numbers", TD_MAX_RANK);
    }
    const char *at = text_read_count(cursor->at, cursor->end, &list->sizes[list->rank++]);
    if (!at) {
        return json_expected(cursor, "an integer from 0 to 2^63 - 1");
    }
    cursor->at = at;
    return true;
}

static bool find_dtype(td_context *context, json_text name, td_dtype *dtype) {
    for (*dtype = 0; *dtype < TD_DTYPE_COUNT; (*dtype)++) {
        const char *spelling = td_dtype_spellings[*dtype].safetensors;
        if (spelling && json_text_is(name, spelling)) {
            return true;
        }
    }
    return td_fail(
        context, TD_UNSUPPORTED_FORMAT,
        "the dtype %.*s is not read; convert it to BOOL, I8 to I64, U8 to U64, F16, BF16, F32 or F64",
        JSON_SHOWN(name));
}

static bool read_field(json_cursor *cursor, json_text name, void *state) {
    entry *fields = state;
    entry_key key = 0;
    while (key < KEY_COUNT && !json_text_is(name, keys[key])) {
        key++;
    }
    if (key == KEY_COUNT) {
        return json_skip_value(cursor, &(json_text){0});
    }
    if (fields->seen[key]) {
        return json_fail(cursor, "\"%s\" is given twice", keys[key]);
    }
    fields->seen[key] = true;
    if (key == KEY_DTYPE) {
        return json_read_string(cursor, &fields->dtype);
    }
    return json_each_item(cursor, read_size, key == KEY_SHAPE ? &fields->shape : &fields->offsets);
}

// Where it refuses the dtype, the cursor is past the entry and `place` is set.
static bool read_entry(json_cursor *cursor, td_tensor *tensor, extent *place) {
    entry fields = {0};
    if (!json_each_member(cursor, read_field, &fields)) {
        return false;
    }
    for (entry_key key = 0; key < KEY_COUNT; key++) {
        if (!fields.seen[key]) {
            return json_fail(cursor, "\"%s\" is missing", keys[key]);
        }
    }
    const int64_t *offsets = fields.offsets.sizes;
    if (fields.offsets.rank != 2 || offsets[0] > offsets[1]) {
        return json_fail(cursor, "data_offsets is %s, but must be [begin,end] with begin <= end",
                         td_list_text(fields.offsets.rank, offsets).text);
    }
    place->begin = (size_t)offsets[0];
    place->end = (size_t)offsets[1];
    td_dtype dtype;
    if (!find_dtype(cursor->context, fields.dtype, &dtype) ||
        !td_tensor_describe(cursor->context, dtype, fields.shape.rank, fields.shape.sizes, tensor)) {
        return false;
    }
    return place->end - place->begin == td_tensor_bytes(tensor) ||
           json_fail(cursor, "%s %s takes %zu bytes, but data_offsets %s gives it %zu",
                     td_dtype_name(tensor->dtype), td_tensor_shape_text(tensor).text, td_tensor_bytes(tensor),
                     td_list_text(2, offsets).text, place->end - place->begin);
}

static bool add_extent(layout *file, extent place) {
    if (file->count == file->capacity) {
        file->capacity *= 2;
        file->extents = td_resize(file->in->context, file->extents, file->capacity, sizeof place);
        if (!file->extents) {
            return false;
        }
    }
    file->extents[file->count++] = place;
    return true;
}

static bool read_tensor(json_cursor *cursor, json_text key, layout *file) {
    if (key.size > SAFETENSORS_MAX_NAME) {
        return json_fail(cursor, "its name has %zu bytes, above the limit of %d", key.size,
                         SAFETENSORS_MAX_NAME);
    }
    const char *name = td_copy_text(cursor->context, key.data, key.size);
    if (!name) {
        return false;
    }
    if (td_values_find(&file->in->values, name)) {
        return json_fail(cursor, "two tensors have this name; rename one");
    }
    td_tensor tensor = {0};
    extent place = {.value = file->in->values.count};
    bool added = read_entry(cursor, &tensor, &place) ? values_add_tensor(file->in, name, &tensor)
                                                     : values_add_refusal(file->in, name);
    return added && add_extent(file, place);
}

static bool skip_note(json_cursor *cursor, json_text key, void *state) {
    (void)key;
    (void)state;
    return json_skip_string(cursor);
}

static bool read_member(json_cursor *cursor, json_text key, void *state) {
    bool is_metadata = json_text_is(key, SAFETENSORS_METADATA);
    bool read = is_metadata ? json_take(cursor, "null") || json_each_member(cursor, skip_note, NULL)
                            : read_tensor(cursor, key, state);
    if (!read) {
        td_error_prefix(&cursor->context->error, "%s\"%.*s\"", is_metadata ? "" : "tensor ", JSON_SHOWN(key));
    }
    return read;
}

static bool find_data(td_context *context, byte_span bytes, size_t *data_at) {
    size_t length =
        bytes.size < SAFETENSORS_LENGTH_SIZE ? 0 : binary_get(bytes.data, SAFETENSORS_LENGTH_SIZE);
    if (length > MAX_HEADER_SIZE) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "the header's length at byte 0 is %zu, above the limit of %d", length,
                       MAX_HEADER_SIZE);
    }
    *data_at = SAFETENSORS_LENGTH_SIZE + length;
    return *data_at <= bytes.size ||
           td_fail(context, TD_MALFORMED_BODY, "the header is cut off at byte %zu: it ends at byte %zu",
                   bytes.size, *data_at);
}

static bool read_header(layout *file, byte_span bytes, size_t data_at) {
    const char *start = (const char *)bytes.data;
    json_cursor cursor = {file->in->context,
                          start,
                          start + SAFETENSORS_LENGTH_SIZE,
                          start + data_at,
                          TD_MALFORMED_BODY,
                          false,
                          false};
    file->capacity = 16;
    file->extents = td_allocate(cursor.context, file->capacity, sizeof *file->extents);
    return file->extents && json_each_member(&cursor, read_member, file) && json_finish(&cursor);
}

static int compare_sizes(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static int compare_extents(const void *first, const void *second) {
    const extent *a = first, *b = second;
    if (a->begin != b->begin) {
        return compare_sizes(a->begin, b->begin);
    }
    return a->end != b->end ? compare_sizes(a->end, b->end) : compare_sizes(a->value, b->value);
}

// The tensors must cover the data exactly, so that the file holds nothing hidden and nothing twice.
static bool check_cover(const layout *file, size_t data_at, size_t file_size) {
    td_context *context = file->in->context;
    const td_value *values = file->in->values.items;
    qsort(file->extents, file->count, sizeof *file->extents, compare_extents);
    size_t covered = 0;
    for (const extent *place = file->extents; place < file->extents + file->count; place++) {
        if (place->begin < covered) {
            return td_fail(context, TD_MALFORMED_BODY,
                           "the tensors \"%.64s\" and \"%.64s\" overlap at byte %zu",
                           values[place[-1].value].name, values[place->value].name, data_at + place->begin);
        }
        if (place->begin > covered) {
            return td_fail(context, TD_MALFORMED_BODY,
                           "there is a hole at byte %zu: the %zu bytes before \"%.64s\" belong to no tensor",
                           data_at + covered, place->begin - covered, values[place->value].name);
        }
        covered = place->end;
    }
    size_t end = data_at + covered;
    return end == file_size ||
           td_fail(context, TD_MALFORMED_BODY,
                   "%s at byte %zu: the tensors take %zu bytes, but there are %zu",
                   file_size < end ? "the data is cut off" : "extra bytes follow the data",
                   TD_MIN(end, file_size), covered, file_size - data_at);
}

bool safetensors_decode(decoder *in, byte_span bytes) {
    layout file = {.in = in};
    size_t data_at = 0;
    bool read = find_data(in->context, bytes, &data_at) && read_header(&file, bytes, data_at) &&
                check_cover(&file, data_at, bytes.size);
    for (size_t i = 0; read && i < file.count; i++) {
        extent place = file.extents[i];
        byte_span data = {bytes.data + data_at + place.begin, place.end - place.begin, bytes.buffer};
        td_value *value = &in->values.items[place.value];
        bool is_refusal = value->literal != NULL;
        read = is_refusal ||
               binary_read(in->context, data, data_at + place.begin, BINARY_LITTLE_ENDIAN, &value->tensor);
    }
    if (!read) {
        td_error_prefix(&in->context->error, "safetensors");
    }
    return read;
}
