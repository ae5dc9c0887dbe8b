#include "server/formats/reply.h"

#include <string.h>

// One allocation holds the first parts and the first text, which is all that a small reply needs.
#define FIRST_PARTS 8
#define FIRST_SPARE 1792
#define MAX_SPARE ((size_t)64 << 10)

static void *allocate_retained(td_context *context, size_t count, size_t item_size) {
    void *memory = td_allocate(context, count, item_size);
    td_retain(td_buffer_of(memory));
    td_free(context, memory);
    return memory;
}

static bool start(td_context *context, reply *out) {
    if (out->parts) {
        return true;
    }
    out->parts = allocate_retained(context, FIRST_PARTS * sizeof(reply_part) + FIRST_SPARE, 1);
    if (!out->parts) {
        return false;
    }
    out->part_capacity = FIRST_PARTS;
    out->spare = (char *)(out->parts + FIRST_PARTS);
    out->spare_size = FIRST_SPARE;
    return true;
}

static bool grow_parts(td_context *context, reply *out) {
    reply_part *parts = allocate_retained(context, 4 * out->part_capacity, sizeof *parts);
    if (!parts) {
        return false;
    }
    memcpy(parts, out->parts, out->part_count * sizeof *parts);
    if (out->part_capacity > FIRST_PARTS) {
        td_release(context, td_buffer_of(out->parts));
    }
    out->parts = parts;
    out->part_capacity *= 4;
    return true;
}

static bool append(td_context *context, reply *out, const void *data, size_t size) {
    if (size > PTRDIFF_MAX - out->size) {
        return td_fail(context, TD_TOO_LARGE, "a reply of over %td bytes is beyond any max_memory",
                       PTRDIFF_MAX);
    }
    reply_part *last = out->part_count > 0 ? &out->parts[out->part_count - 1] : NULL;
    if (last && (const char *)last->data + last->size == data) {
        last->size += size;
    } else if (out->part_count < out->part_capacity || grow_parts(context, out)) {
        out->parts[out->part_count++] = (reply_part){data, size};
    } else {
        return false;
    }
    out->size += size;
    return true;
}

bool reply_borrow(td_context *context, reply *out, const void *data, size_t size, td_buffer *buffer) {
    if (size == 0) {
        return true;
    }
    if (!start(context, out) || !append(context, out, data, size)) {
        return false;
    }
    td_retain(buffer);
    return true;
}

char *reply_reserve(td_context *context, reply *out, size_t size) {
    if (!start(context, out)) {
        return NULL;
    }
    if (size > out->spare_size) {
        size_t room = TD_MAX(size, TD_MIN(out->size + FIRST_SPARE, MAX_SPARE));
        char *spare = allocate_retained(context, room, 1);
        if (!spare) {
            return NULL;
        }
        out->spare = spare;
        out->spare_size = room;
    }
    return out->spare;
}

static void use_spare(reply *out, size_t used) {
    out->spare += used;
    out->spare_size -= used;
}

bool reply_commit(td_context *context, reply *out, size_t used) {
    if (used == 0) {
        return true;
    }
    if (!append(context, out, out->spare, used)) {
        return false;
    }
    use_spare(out, used);
    return true;
}

bool reply_copy(td_context *context, reply *out, const void *data, size_t size) {
    if (size == 0) {
        return true;
    }
    char *room = reply_reserve(context, out, size);
    if (!room) {
        return false;
    }
    memcpy(room, data, size);
    return reply_commit(context, out, size);
}

bool reply_text(td_context *context, reply *out, const char *text) {
    return reply_copy(context, out, text, strlen(text));
}

char *reply_joined(td_context *context, const reply *out) {
    char *text = td_allocate(context, out->size + 1, 1);
    if (!text) {
        return NULL;
    }
    char *end = text;
    for (size_t i = 0; i < out->part_count; i++) {
        end = mempcpy(end, out->parts[i].data, out->parts[i].size);
    }
    *end = '\0';
    return text;
}

bool reply_add_header(td_context *context, reply *out, const char *name, const char *value) {
    if (out->header_count == REPLY_MAX_HEADERS) {
        return td_fail(context, TD_INTERNAL, "a reply has no room for the header %s", name);
    }
    size_t size = strlen(value) + 1;
    char *copy = reply_reserve(context, out, size);
    if (!copy) {
        return false;
    }
    memcpy(copy, value, size);
    use_spare(out, size);
    out->headers[out->header_count++] = (reply_header){name, copy};
    return true;
}
