// A job's allocations: counted references in one list, so that one call frees them on every path.
#include "tensord/context.h"

#include <string.h>

// It stands TD_ALIGNMENT bytes before its memory.
struct td_buffer {
    td_buffer *newer;
    td_buffer *older;
    size_t size;
    uint64_t serial;
    size_t references;
    // One of the references is the scope's.
    bool held_by_scope;
};

_Static_assert(sizeof(td_buffer) <= TD_ALIGNMENT, "the header must fit before aligned memory");

static bool size_with_header(td_context *context, size_t count, size_t item_size, size_t *size) {
    if (__builtin_mul_overflow(count, item_size, size) || *size > PTRDIFF_MAX / 2) {
        return td_fail(context, TD_TOO_LARGE, "%zu items of %zu bytes are beyond any max_memory", count,
                       item_size);
    }
    *size += TD_ALIGNMENT;
    return true;
}

void *td_allocate(td_context *context, size_t count, size_t item_size) {
    size_t size;
    if (!size_with_header(context, count, item_size, &size)) {
        return NULL;
    }
    td_buffer *buffer = context->host->allocate(context, size);
    if (!buffer) {
        return NULL;
    }
    *buffer = (td_buffer){.older = context->buffers,
                          .size = size,
                          .serial = ++context->serial,
                          .references = 1,
                          .held_by_scope = true};
    if (buffer->older) {
        buffer->older->newer = buffer;
    }
    context->buffers = buffer;
    return (char *)buffer + TD_ALIGNMENT;
}

void *td_allocate_zeroed(td_context *context, size_t count, size_t item_size) {
    void *memory = td_allocate(context, count, item_size);
    return memory ? memset(memory, 0, count * item_size) : NULL;
}

void *td_resize(td_context *context, void *memory, size_t count, size_t item_size) {
    size_t size;
    if (!size_with_header(context, count, item_size, &size)) {
        return NULL;
    }
    td_buffer *old = td_buffer_of(memory);
    td_buffer *buffer = context->host->resize(context, old, old->size, size);
    if (!buffer) {
        return NULL;
    }
    buffer->size = size;
    *(buffer->newer ? &buffer->newer->older : &context->buffers) = buffer;
    if (buffer->older) {
        buffer->older->newer = buffer;
    }
    return (char *)buffer + TD_ALIGNMENT;
}

char *td_copy_text(td_context *context, const char *text, size_t length) {
    char *copy = td_allocate(context, length + 1, 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

td_buffer *td_buffer_of(const void *memory) {
    return memory ? (td_buffer *)((const char *)memory - TD_ALIGNMENT) : NULL;
}

static void destroy(td_context *context, td_buffer *buffer) {
    *(buffer->newer ? &buffer->newer->older : &context->buffers) = buffer->older;
    if (buffer->older) {
        buffer->older->newer = buffer->newer;
    }
    context->host->release(context, buffer, buffer->size);
}

void td_retain(td_buffer *buffer) {
    if (buffer) {
        buffer->references++;
    }
}

void td_release(td_context *context, td_buffer *buffer) {
    if (buffer && --buffer->references == 0) {
        destroy(context, buffer);
    }
}

void td_keep_to_end(td_context *context, const void *byte) {
    for (td_buffer *buffer = context->buffers; buffer; buffer = buffer->older) {
        if ((uintptr_t)byte >= (uintptr_t)buffer && (uintptr_t)byte < (uintptr_t)buffer + buffer->size) {
            td_retain(buffer);
            return;
        }
    }
}

static void drop_hold(td_context *context, td_buffer *buffer) {
    if (buffer && buffer->held_by_scope) {
        buffer->held_by_scope = false;
        td_release(context, buffer);
    }
}

void td_free(td_context *context, void *memory) {
    drop_hold(context, td_buffer_of(memory));
}

td_scope td_scope_open(const td_context *context) {
    return context->serial;
}

static void for_each_since(td_context *context, td_scope scope, void (*visit)(td_context *, td_buffer *)) {
    td_buffer *buffer = context->buffers;
    while (buffer && buffer->serial > scope) {
        td_buffer *older = buffer->older;
        visit(context, buffer);
        buffer = older;
    }
}

void td_scope_close(td_context *context, td_scope scope) {
    for_each_since(context, scope, drop_hold);
}

void td_scope_adopt(td_context *context, td_buffer *buffer) {
    if (buffer && !buffer->held_by_scope) {
        buffer->held_by_scope = true;
    } else {
        td_release(context, buffer);
    }
}

void td_scope_close_keeping(td_context *context, td_scope scope, void *memory) {
    td_retain(td_buffer_of(memory));
    td_scope_close(context, scope);
    td_scope_adopt(context, td_buffer_of(memory));
}

void td_scope_discard(td_context *context, td_scope scope) {
    for_each_since(context, scope, destroy);
}
