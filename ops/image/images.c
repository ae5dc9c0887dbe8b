#include "ops/image/images.h"

#include "ops/image/upright.h"

#define PIXEL_RULE "pixels are integers from 0 to 255"

static bool check_layout(td_context *context, const td_tensor *x) {
    if (td_image_is_pixel_shape(x)) {
        return true;
    }
    bool channels_come_first =
        (x->rank == 3 || x->rank == 4) && td_image_is_channel_count(x->shape[x->rank - 3]);
    return td_invalid(
        context, "`x` has shape %s but must be [H,W], [H,W,C] or [N,H,W,C], with 1 to %d channels%s",
        td_tensor_shape_text(x).text, TD_IMAGE_MAX_CHANNELS,
        channels_come_first ? "; its channels seem to come first, and transpose moves them" : "");
}

// Floats are refused whatever they hold, since a dark image cannot be told from one that is already scaled.
static bool read_pixels(td_context *context, const td_argument *x, td_tensor *pixels) {
    if (!td_value_is_untyped(x->value) && !td_dtype_in(x->tensor.dtype, TD_INTEGERS)) {
        return td_invalid(context,
                          "`x` is %s, but " PIXEL_RULE "; bring it to that range and cast it to uint8",
                          td_dtype_name(x->tensor.dtype));
    }
    bool converted = td_tensor_convert(context, "`x`", &x->tensor, TD_UINT8, pixels);
    if (!converted && context->error.code == TD_INVALID_ARGUMENT) {
        td_error_append(&context->error, "; " PIXEL_RULE);
    }
    return converted;
}

bool image_pixels_read(td_context *context, const td_argument *x, td_tensor *pixels) {
    const td_tensor *given = &x->tensor;
    if (!check_layout(context, given) || !read_pixels(context, x, pixels)) {
        return false;
    }
    int64_t shape[] = {1, 1, 1, 1};
    for (int axis = 0; axis < given->rank; axis++) {
        shape[axis + (given->rank < 4)] = given->shape[axis];
    }
    return td_tensor_describe(context, TD_UINT8, 4, shape, pixels);
}

static bool blame(td_context *context, const image_list *images, size_t index) {
    if (images->is_batch && !td_is_cancelled(context)) {
        td_error_prefix(&context->error, "image %zu", index);
    }
    return false;
}

// `files` holds strings, or the bytes of one file.
static bool read_headers(td_context *context, const td_tensor *files, image_list *images) {
    images->headers = td_allocate(context, images->count, sizeof *images->headers);
    size_t total = 0;
    for (size_t i = 0; images->headers && i < images->count; i++) {
        td_string file =
            files->dtype == TD_STRING ? td_string_at(files, i) : (td_string){files->data, files->count};
        if (!td_keep_going(context) || !image_read_header(context, file, &images->headers[i]) ||
            !upright_count_bytes(context, &images->headers[i], IMAGE_RGB, &total)) {
            return blame(context, images, i);
        }
    }
    return images->headers != NULL;
}

bool image_list_read(td_context *context, const td_argument *x, bool takes_bytes, image_list *images) {
    const td_tensor *given = &x->tensor;
    *images = (image_list){.count = 1};
    if (given->dtype == TD_STRING) {
        if (given->rank > 1 || given->count == 0) {
            return td_invalid(context,
                              "`x` has shape %s but must be one image file, or a list of one or more",
                              td_tensor_shape_text(given).text);
        }
        images->count = given->count;
        images->is_batch = given->rank == 1;
        return read_headers(context, given, images);
    }
    if (takes_bytes && given->rank == 1) {
        td_tensor bytes;
        if (given->dtype != TD_UINT8 && !td_value_is_untyped(x->value)) {
            return td_invalid(context, "`x` is %s of rank 1, but a file's bytes are uint8",
                              td_dtype_name(given->dtype));
        }
        return td_tensor_convert(context, "`x`", given, TD_UINT8, &bytes) &&
               read_headers(context, &bytes, images);
    }
    if (!image_pixels_read(context, x, &images->pixels)) {
        return false;
    }
    images->count = (size_t)images->pixels.shape[0];
    images->is_batch = given->rank == 4;
    images->lacks_channel_axis = given->rank == 2;
    return true;
}

bool image_list_describe(td_context *context, const image_list *images, td_tensor *pixels) {
    const image_header *first = images->headers;
    const int64_t shape[] = {(int64_t)images->count, (int64_t)upright_height(first),
                             (int64_t)upright_width(first), 3};
    return td_tensor_describe(context, TD_UINT8, 3 + images->is_batch, shape + !images->is_batch, pixels);
}

typedef struct {
    const image_list *images;
    td_task_fn *run;
    void *argument;
} image_tasks;

static bool run_one(td_context *own, void *argument, size_t index) {
    const image_tasks *tasks = argument;
    return tasks->run(own, tasks->argument, index) || blame(own, tasks->images, index);
}

bool image_list_each(td_context *context, const image_list *images, td_task_fn *run, void *argument) {
    return td_parallel_tasks(context, images->count, run_one, &(image_tasks){images, run, argument});
}
