// libjpeg inside a job: its memory is the context's, and its errors come back by a jump.
#ifndef OPS_IMAGE_CODEC_JPEG_LIBRARY_H
#define OPS_IMAGE_CODEC_JPEG_LIBRARY_H

#include "tensord/context.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

typedef bool jpeg_work_fn(td_context *context, j_common_ptr jpeg, void *argument);

// Creates `jpeg`, a zeroed jpeg_decompress_struct or jpeg_compress_struct, runs `work`, and destroys it. The
// library's memory lasts until the caller's scope closes. An error of the library ends `work` where it
// stands, and so do a warning that pixels are lost and the job's cancellation.
TD_CHECKED bool jpeg_library_run(td_context *context, j_common_ptr jpeg, bool decodes, jpeg_work_fn *work,
                                 void *argument);

// For callbacks.
td_context *jpeg_library_context(j_common_ptr jpeg);

// Ends `work` from a callback that has set the context's error.
_Noreturn void jpeg_library_escape(j_common_ptr jpeg);

#endif
