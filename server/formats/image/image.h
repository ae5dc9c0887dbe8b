// JPEG, PNG and WebP files as bodies, parts and replies.
#ifndef SERVER_FORMATS_IMAGE_IMAGE_H
#define SERVER_FORMATS_IMAGE_IMAGE_H

#include "server/formats/format.h"

// Makes one batch of the image files that share a name, in the place of the first.
TD_CHECKED bool image_join_repeats(td_context *context, td_values *values);

// For a file that could not be read: replaces the error if it is an image that `curl -d` has damaged.
void image_explain_stripped(td_error *error, byte_span file);

#endif
