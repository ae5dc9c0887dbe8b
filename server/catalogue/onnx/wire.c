#include "server/catalogue/onnx/wire.h"

#include <pb_decode.h>
#include <stdio.h>

typedef struct {
    const wire_source *source;
    pb_istream_t stream;
    const char *end;
} cursor;

typedef struct {
    const char *start;
    uint32_t number;
    wire_encoding encoding;
    union {
        uint64_t bits;
        td_string bytes;
    } value;
} field;

typedef WIRE_LIST(char) any_list;

bool wire_fail(const wire_source *source, const char *at, const char *problem, ...) {
    char text[400];
    va_list arguments;
    va_start(arguments, problem);
    (void)vsnprintf(text, sizeof text, problem, arguments);
    va_end(arguments);
    return td_fail(source->context, TD_MALFORMED_BODY, "the ONNX file is damaged at byte %zu: %s",
                   (size_t)(at - (const char *)source->file.data), text);
}

static cursor cursor_over(const wire_source *source, td_string bytes) {
    return (cursor){source, pb_istream_from_buffer((const pb_byte_t *)bytes.data, bytes.size),
                    bytes.data + bytes.size};
}

static const char *position(const cursor *in) {
    return in->end - in->stream.bytes_left;
}

static bool read_string(cursor *in, field *next) {
    uint64_t size;
    if (!pb_decode_varint(&in->stream, &size)) {
        return false;
    }
    next->value.bytes = (td_string){position(in), size};
    return pb_read(&in->stream, NULL, size) ||
           wire_fail(in->source, next->start, "field %u has %zu bytes, but only %zu follow", next->number,
                     (size_t)size, in->stream.bytes_left);
}

static bool read_value(cursor *in, field *next) {
    next->value.bits = 0;
    bool is_read = next->encoding == WIRE_VARINT    ? pb_decode_varint(&in->stream, &next->value.bits)
                   : next->encoding == WIRE_FIXED32 ? pb_decode_fixed32(&in->stream, &next->value.bits)
                   : next->encoding == WIRE_FIXED64 ? pb_decode_fixed64(&in->stream, &next->value.bits)
                                                    : read_string(in, next);
    return is_read ? td_keep_going(in->source->context)
                   : wire_fail(in->source, next->start, "a number in field %u is cut off or too long",
                               next->number);
}

static bool read_field(cursor *in, field *next) {
    static const pb_wire_type_t wire_types[] = {[WIRE_VARINT] = PB_WT_VARINT,
                                                [WIRE_FIXED32] = PB_WT_32BIT,
                                                [WIRE_FIXED64] = PB_WT_64BIT,
                                                [WIRE_STRING] = PB_WT_STRING};
    *next = (field){.start = position(in)};
    pb_wire_type_t type;
    bool is_at_end;
    if (pb_decode_tag(&in->stream, &type, &next->number, &is_at_end) && next->number != 0) {
        for (; next->encoding < TD_COUNT(wire_types); next->encoding++) {
            if (wire_types[next->encoding] == type) {
                return read_value(in, next);
            }
        }
    }
    return wire_fail(in->source, next->start, "no protobuf field starts here");
}

static bool refuse_encoding(const wire_source *source, const field *found) {
    return wire_fail(source, found->start, "field %u has the wrong wire type", found->number);
}

// A list's capacity is the next power of two, so it needs no field.
static void *append(td_context *context, void *place, size_t item_size) {
    any_list list;
    memcpy(&list, place, sizeof list);
    if ((list.count & (list.count - 1)) == 0) {
        list.items = list.count ? td_resize(context, list.items, 2 * list.count, item_size)
                                : td_allocate(context, 1, item_size);
    }
    if (!list.items) {
        return NULL;
    }
    char *item = list.items + list.count++ * item_size;
    memcpy(place, &list, sizeof list);
    return memset(item, 0, item_size);
}

static bool store_field(const wire_source *source, const field *found, const wire_rule *rule, int depth,
                        char *decoded) {
    void *place = decoded + rule->offset;
    if (found->encoding != (rule->storage == WIRE_INTEGER ? WIRE_VARINT : WIRE_STRING)) {
        return refuse_encoding(source, found);
    }
    if (rule->storage == WIRE_INTEGER) {
        *(int64_t *)place = (int64_t)found->value.bits;
        return true;
    }
    if (rule->storage == WIRE_MANY) {
        place = append(source->context, place, rule->schema->size);
    }
    return place && wire_decode(source, found->value.bytes, rule->schema, depth - 1, place);
}

bool wire_decode(const wire_source *source, td_string message, const wire_schema *schema, int depth,
                 void *decoded) {
    *(td_string *)decoded = message;
    size_t offset = (size_t)(message.data - (const char *)source->file.data);
    if (depth == 0) {
        return td_invalid(source->context, "the file's graphs are nested too deep, at byte %zu", offset);
    }
    if (schema->longest && message.size > schema->longest) {
        return td_invalid(source->context, "the name at byte %zu has %zu bytes, but may have %zu", offset,
                          message.size, schema->longest);
    }
    for (cursor in = cursor_over(source, message); schema->rules && in.stream.bytes_left > 0;) {
        field next;
        if (!read_field(&in, &next)) {
            return false;
        }
        const wire_rule *rule = schema->rules;
        while (rule->number && rule->number != next.number) {
            rule++;
        }
        if (rule->number && !store_field(source, &next, rule, depth, decoded)) {
            return false;
        }
    }
    return true;
}

typedef struct {
    // NULL only counts.
    char *items;
    size_t width;
    size_t count;
    const char *run;
} collector;

static void collect(collector *out, const field *element) {
    if (out->items) {
        memcpy(out->items + out->count * out->width, &element->value, out->width);
    }
    out->count++;
    out->run = NULL;
}

static bool collect_fixed(const wire_source *source, const field *packed, size_t width, collector *out) {
    td_string bytes = packed->value.bytes;
    if (bytes.size % width != 0) {
        return wire_fail(source, packed->start, "field %u ends within a number", packed->number);
    }
    char *to = out->items ? out->items + out->count * width : NULL;
    out->run = out->count == 0 ? bytes.data : NULL;
    out->count += bytes.size / width;
    return !to || td_copy(source->context, to, bytes.data, bytes.size);
}

static bool collect_packed(const wire_source *source, const field *packed, wire_encoding encoding,
                           collector *out) {
    if (encoding != WIRE_VARINT) {
        return collect_fixed(source, packed, encoding == WIRE_FIXED32 ? 4 : 8, out);
    }
    for (cursor in = cursor_over(source, packed->value.bytes); in.stream.bytes_left > 0;) {
        field element = {.start = position(&in), .number = packed->number, .encoding = encoding};
        if (!read_value(&in, &element)) {
            return false;
        }
        collect(out, &element);
    }
    return true;
}

static bool collect_array(const wire_source *source, wire_array array, collector *out) {
    for (cursor in = cursor_over(source, array.message); in.stream.bytes_left > 0;) {
        field next;
        if (!read_field(&in, &next)) {
            return false;
        }
        if (next.number != array.number) {
            continue;
        }
        if (next.encoding == array.encoding) {
            collect(out, &next);
        } else if (next.encoding != WIRE_STRING) {
            return refuse_encoding(source, &next);
        } else if (!collect_packed(source, &next, array.encoding, out)) {
            return false;
        }
    }
    return true;
}

bool wire_measure(const wire_source *source, wire_array array, size_t *count, const char **run) {
    collector out = {0};
    bool is_read = collect_array(source, array, &out);
    *count = out.count;
    *run = out.run;
    return is_read;
}

bool wire_store(const wire_source *source, wire_array array, size_t width, void *items) {
    return collect_array(source, array, &(collector){.items = items, .width = width});
}
