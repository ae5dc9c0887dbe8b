#include "tensord/strings.h"

#define GRAIN ((size_t)1 << 16)

_Static_assert(sizeof(td_string *) == sizeof(uint64_t), "the loops that move elements take 8 bytes at most");

typedef struct {
    const td_string **elements;
    const td_string *records;
} linking;

static void link_records(void *argument, size_t begin, size_t end) {
    const linking *links = argument;
    for (size_t at = begin; at < end; at++) {
        links->elements[at] = &links->records[at];
    }
}

td_string *td_strings_new(td_context *context, int rank, const int64_t *shape, td_tensor *tensor) {
    if (!td_tensor_new(context, TD_STRING, rank, shape, tensor)) {
        return NULL;
    }
    td_string *records = td_allocate(context, tensor->count, sizeof *records);
    if (!records ||
        !td_parallel(context, tensor->count, GRAIN, link_records, &(linking){tensor->data, records})) {
        return NULL;
    }
    td_retain(td_buffer_of(records));
    return records;
}

bool td_strings_of_word(td_context *context, const char *word, int rank, td_tensor *tensor) {
    size_t size = strlen(word);
    char *copy = td_allocate(context, size, 1);
    if (!copy || !td_copy(context, copy, word, size)) {
        return false;
    }
    td_string *record = td_strings_new(context, rank, (const int64_t[]){1}, tensor);
    if (!record) {
        return false;
    }
    td_retain(td_buffer_of(copy));
    *record = (td_string){copy, size};
    return true;
}

bool td_strings_size(td_context *context, const td_tensor *tensor, size_t *size) {
    *size = 0;
    for (size_t at = 0; at < tensor->count; at++) {
        if (__builtin_add_overflow(*size, td_string_at(tensor, at).size, size)) {
            *size = SIZE_MAX;
            return true;
        }
        if (at % GRAIN == 0 && !td_keep_going(context)) {
            return false;
        }
    }
    return true;
}
