// libwebp inside a job: its memory is the context's, and a deadline stops it.
#ifndef OPS_IMAGE_CODEC_WEBP_LIBRARY_H
#define OPS_IMAGE_CODEC_WEBP_LIBRARY_H

#include "tensord/context.h"

typedef bool webp_work_fn(td_context *context, void *argument);

// Runs `work`, which calls the library, and frees all that was allocated meanwhile. A refused allocation or
// the job's cancellation ends `work` where it stands.
TD_CHECKED bool webp_library_run(td_context *context, webp_work_fn *work, void *argument);

#endif
