#include "ops/image/codec/png_library.h"

#include <string.h>

static void fail_reading(png_structp png, const char *message) {
    td_error_set(&png_library_context(png)->error, TD_MALFORMED_BODY, "the PNG is damaged: %s", message);
    png_longjmp(png, 1);
}

static void fail_writing(png_structp png, const char *message) {
    td_error_set(&png_library_context(png)->error, TD_INTERNAL, "the PNG cannot be written: %s", message);
    png_longjmp(png, 1);
}

// A wrong checksum in a chunk such as a comment does no harm, but these two change the pixels.
static void judge_warning(png_structp png, const char *message) {
    if (strcmp(message, "tRNS: CRC error") == 0 || strcmp(message, "eXIf: CRC error") == 0) {
        png_error(png, message);
    }
}

static void *allocate(png_structp png, png_alloc_size_t size) {
    return td_allocate(png_get_mem_ptr(png), size, 1);
}

static void release(png_structp png, void *memory) {
    td_free(png_get_mem_ptr(png), memory);
}

// The library goes on without some of the memory that it asks for, but the job's error is set by then.
static bool work_or_escape(png_structp png, png_work_fn *work, void *argument) {
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    td_context *context = png_library_context(png);
    png_infop info = png_create_info_struct(png);
    return info && work(context, png, info, argument) && context->error.code == TD_OK;
}

bool png_library_run(td_context *context, bool decodes, png_work_fn *work, void *argument) {
    png_structp png = (decodes ? png_create_read_struct_2 : png_create_write_struct_2)(
        PNG_LIBPNG_VER_STRING, context, decodes ? fail_reading : fail_writing, judge_warning, context,
        allocate, release);
    return png ? work_or_escape(png, work, argument) : td_fail(context, TD_INTERNAL, "libpng does not start");
}
