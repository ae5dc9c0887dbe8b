// Tensors of strings. An element is a pointer to a td_string, so an op moves it as it moves any 8 bytes, and
// NULL is the empty string, so that zeroed memory is a valid tensor.
//
// Nothing counts the references to a record. Records and their bytes therefore last as long as the context
// that made them. The bits of an element must never be written to a reply or read from a request.
#ifndef TENSORD_STRINGS_H
#define TENSORD_STRINGS_H

#include "tensord/tensor.h"

#include <string.h>

// Any bytes, with no terminating zero.
typedef struct {
    const char *data;
    size_t size;
} td_string;

static inline td_string td_string_at(const td_tensor *tensor, size_t at) {
    const td_string *string = ((const td_string *const *)tensor->data)[at];
    return string ? *string : (td_string){"", 0};
}

// Makes a string tensor and gives its records, one for each element, which the caller must fill. Their bytes
// must outlive the job or be kept with td_keep_to_end. Gives NULL with the error set.
TD_CHECKED td_string *td_strings_new(td_context *context, int rank, const int64_t *shape, td_tensor *tensor);

// A tensor of rank 0 or 1 that holds a copy of the word.
TD_CHECKED bool td_strings_of_word(td_context *context, const char *word, int rank, td_tensor *tensor);

// The bytes in all of the tensor's strings, or SIZE_MAX where that is more.
TD_CHECKED bool td_strings_size(td_context *context, const td_tensor *tensor, size_t *size);

#endif
