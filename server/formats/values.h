// How decoders add to a list of values.
#ifndef SERVER_FORMATS_VALUES_H
#define SERVER_FORMATS_VALUES_H

#include "server/formats/format.h"

// All of these borrow `name`.
TD_CHECKED bool values_add_as(td_context *context, td_values *values, const td_value *value,
                              const char *name);

// Adds a tensor that came in a file.
TD_CHECKED bool values_add_tensor(decoder *in, const char *name, const td_tensor *tensor);

// For a tensor that could not be read. Where the error is TD_UNSUPPORTED_FORMAT and the decoder defers
// refusals, it moves the error into a stand-in of that name. Any other error stays, and gives false.
TD_CHECKED bool values_add_refusal(decoder *in, const char *name);

// Sets a stand-in's error again, since it is used after all. Any other value passes.
TD_CHECKED bool values_check_supported(td_context *context, const td_value *value);

#endif
