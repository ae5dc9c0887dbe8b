#include "server/catalogue/constant.h"

#include "server/formats/formats.h"
#include "server/formats/values.h"
#include "server/text/lines.h"

static constant_kind kind_of(const folder_file *file) {
    if (file->is_raw) {
        return CONSTANT_RAW;
    }
    const char *suffix = strrchr(file->path, '.');
    return suffix && strcasecmp(suffix, ".txt") == 0 ? CONSTANT_LINES : CONSTANT_FORMATTED;
}

static bool add_raw(td_context *arena, byte_span bytes, td_values *values) {
    td_value *raw = td_values_add(arena, values, "");
    if (raw) {
        raw->tensor =
            (td_tensor){TD_UINT8, 1, bytes.size, (void *)bytes.data, bytes.buffer, {(int64_t)bytes.size}};
    }
    return raw != NULL;
}

static bool decode(td_context *arena, const folder_file *file, size_t max_memory, td_values *values) {
    byte_span bytes;
    // A writer that comes after this check changes the file's stamp, which the read notices.
    if (!folder_check_no_writer(arena, file) || !folder_read(arena, file, SIZE_MAX, &bytes)) {
        return false;
    }
    if (kind_of(file) == CONSTANT_RAW) {
        return add_raw(arena, bytes, values);
    }
    if (bytes.size == 0) {
        return td_invalid(arena, "the file is empty");
    }
    if (kind_of(file) == CONSTANT_LINES) {
        td_value *lines = td_values_add(arena, values, "");
        return lines && text_lines_as_strings(arena, bytes.data, bytes.size, &lines->tensor);
    }
    decoder in = {.context = arena, .max_body = max_memory, .unpack_allowance = max_memory};
    bool is_decoded = formats_decode_file(&in, bytes);
    *values = in.values;
    return is_decoded;
}

// Numbers that are still text are read now, so that no call parses them.
static bool keep_tensor(td_context *arena, const td_value *value, td_values *kept) {
    td_value ready = {.pipeable = value->pipeable, .untyped = td_value_is_untyped(value)};
    const char *name = td_copy_text(arena, value->name, strlen(value->name));
    if (!name || !td_value_read(arena, value, &ready.tensor)) {
        return false;
    }
    td_retain(td_buffer_of(name));
    td_retain(ready.tensor.buffer);
    // Jobs on many threads use the tensor, so they must not count references to it.
    ready.tensor.buffer = NULL;
    return values_add_as(arena, kept, &ready, name);
}

// The file's bytes are freed unless a tensor borrows them.
static bool read_tensors(constant_file *loaded, const folder_file *file, size_t max_memory) {
    td_context *arena = loaded->arena;
    td_scope scope = td_scope_open(arena);
    td_values values = {0};
    if (!decode(arena, file, max_memory, &values)) {
        return false;
    }
    for (size_t i = 0; i < values.count; i++) {
        if (!keep_tensor(arena, &values.items[i], &loaded->tensors)) {
            return false;
        }
    }
    td_retain(td_buffer_of(loaded->tensors.items));
    td_scope_close(arena, scope);
    return true;
}

constant_file *constant_file_load(arena_pool *pool, const folder_file *file, td_error *error) {
    td_context *arena = arena_open(pool, 0, error);
    if (!arena) {
        return NULL;
    }
    constant_file *loaded = td_allocate(arena, 1, sizeof *loaded);
    if (loaded) {
        *loaded = (constant_file){1, file->stamp, kind_of(file), arena, {0}};
    }
    if (!loaded || !read_tensors(loaded, file, pool->memory->limit)) {
        td_error_set(error, arena->error.code, "%s", arena->error.message);
        arena_close(arena);
        return NULL;
    }
    return loaded;
}

bool constant_file_is(const constant_file *loaded, const folder_file *file) {
    return file_stamps_equal(&loaded->stamp, &file->stamp) && loaded->kind == kind_of(file);
}

void constant_file_release(constant_file *loaded) {
    if (--loaded->references == 0) {
        arena_close(loaded->arena);
    }
}
