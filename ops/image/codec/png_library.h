// libpng inside a job: its memory is the context's, and its errors come back by a jump.
#ifndef OPS_IMAGE_CODEC_PNG_LIBRARY_H
#define OPS_IMAGE_CODEC_PNG_LIBRARY_H

#include "tensord/context.h"

#include <png.h>

typedef bool png_work_fn(td_context *context, png_structp png, png_infop info, void *argument);

// Creates a reader or a writer and runs `work`. The library's memory lasts until the caller's scope closes at
// most. An error of the library ends `work` where it stands.
TD_CHECKED bool png_library_run(td_context *context, bool decodes, png_work_fn *work, void *argument);

// For callbacks. One that has set the context's error ends `work` with png_longjmp(png, 1).
static inline td_context *png_library_context(png_const_structp png) {
    return png_get_error_ptr(png);
}

#endif
