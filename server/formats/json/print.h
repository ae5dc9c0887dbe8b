// Tensors as JSON text.
#ifndef SERVER_FORMATS_JSON_PRINT_H
#define SERVER_FORMATS_JSON_PRINT_H

#include "server/formats/format.h"

typedef enum { JSON_NESTED, JSON_FLAT } json_layout;

// {"name":{"dtype":...,"shape":...,"data":...},...} and a newline.
TD_CHECKED bool json_encode(td_context *context, size_t max_memory, const td_values *results, reply *out);

// The elements alone. Text that cannot fit in `max_memory` is refused before any is printed.
TD_CHECKED bool json_print_data(td_context *context, const td_tensor *tensor, json_layout layout,
                                size_t max_memory, reply *out);

// The part of json_print_data that prints a string tensor. The tensor is not empty.
TD_CHECKED bool json_print_strings(td_context *context, const td_tensor *tensor, json_layout layout,
                                   reply *out);

// Adds the least that the elements can print as to `*total`, and refuses a total above `max_memory`.
TD_CHECKED bool json_count_least_size(td_context *context, const td_tensor *tensor, json_layout layout,
                                      size_t max_memory, size_t *total);

// A quoted string.
TD_CHECKED bool json_print_string(td_context *context, const char *text, reply *out);

// The dimensions, as in [2,3].
TD_CHECKED bool json_print_shape(td_context *context, const td_tensor *tensor, reply *out);

#endif
