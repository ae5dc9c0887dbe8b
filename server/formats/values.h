// How decoders add to a list of values.
#ifndef SERVER_FORMATS_VALUES_H
#define SERVER_FORMATS_VALUES_H

#include "server/formats/format.h"

// All of these borrow `name`.
TD_CHECKED bool values_add_as(td_context *context, td_values *values, const td_value *value,
                              const char *name);

// Adds a tensor that came in a file.
TD_CHECKED bool values_add_tensor(decoder *in, const char *name, const td_tensor *tensor);

// For a value that could not be read. Where there is a picker and the error is about the value's
// content, it moves the error into a stand-in of that name. Any other error stays, and gives false.
TD_CHECKED bool values_add_unreadable(decoder *in, const char *name);

// The same for TD_UNSUPPORTED_FORMAT alone, in a format where any other error means that the file is damaged.
TD_CHECKED bool values_add_refusal(decoder *in, const char *name);

// Whether the op has an argument of exactly this name, as one that takes any name has not. `op` may be NULL.
bool values_op_declares(const td_op *op, const char *name);

bool values_is_stand_in(const td_value *value);

// Sets a stand-in's error again, since it is used after all. Any other value passes.
TD_CHECKED bool values_check_supported(td_context *context, const td_value *value);

#endif
