// Images that are decoded late, alone or as a batch.
#include "ops/image/images.h"
#include "ops/image/upright.h"
#include "tensord/image_files.h"

typedef struct {
    td_literal base;
    td_tensor files;
    // Its data is NULL until the first read.
    td_tensor *pixels;
} deferred_files;

static bool list_files(td_context *context, const td_tensor *files, image_list *images) {
    return image_list_read(context, &(td_argument){.tensor = *files}, false, images);
}

static bool check_one_size(td_context *context, const image_list *images) {
    const image_header *first = images->headers;
    for (size_t i = 1; i < images->count; i++) {
        size_t height = upright_height(&images->headers[i]), width = upright_width(&images->headers[i]);
        if (height != upright_height(first) || width != upright_width(first)) {
            return td_invalid(context,
                              "image %zu is [%zu,%zu,3] but image 0 is [%zu,%zu,3]; resize_image and "
                              "letterbox bring images to one size",
                              i, height, width, upright_height(first), upright_width(first));
        }
    }
    return true;
}

typedef struct {
    image_list images;
    const td_tensor *pixels;
} stacking;

static bool stack_image(td_context *own, void *argument, size_t index) {
    const stacking *stack = argument;
    uint8_t *place = (uint8_t *)stack->pixels->data + index * (stack->pixels->count / stack->images.count);
    return upright_decode(own, &stack->images.headers[index], IMAGE_RGB, NULL, place);
}

bool td_image_files_decode(td_context *context, const td_tensor *files, td_tensor *pixels) {
    stacking stack = {.pixels = pixels};
    return list_files(context, files, &stack.images) && check_one_size(context, &stack.images) &&
           image_list_describe(context, &stack.images, pixels) &&
           td_tensor_new(context, TD_UINT8, pixels->rank, pixels->shape, pixels) &&
           image_list_each(context, &stack.images, stack_image, &stack);
}

static bool read_pixels(td_context *context, const td_literal *base, const char *name, td_dtype dtype,
                        td_tensor *tensor) {
    const deferred_files *deferred = (const deferred_files *)base;
    if (!deferred->pixels->data) {
        td_tensor pixels;
        if (!td_image_files_decode(context, &deferred->files, &pixels)) {
            if (*name) {
                td_error_prefix(&context->error, "%.64s", name);
            }
            return false;
        }
        td_retain(pixels.buffer);
        *deferred->pixels = pixels;
    }
    return td_tensor_convert(context, name, deferred->pixels, dtype, tensor);
}

bool td_image_files_defer(td_context *context, const td_tensor *files, td_value *value) {
    td_value late = {.name = value->name, .pipeable = true};
    image_list images;
    if (!list_files(context, files, &images) || !image_list_describe(context, &images, &late.tensor)) {
        return false;
    }
    td_free(context, images.headers);
    deferred_files *deferred = td_allocate_zeroed(context, 1, sizeof *deferred + sizeof(td_tensor));
    if (!deferred) {
        return false;
    }
    *deferred = (deferred_files){{read_pixels, &deferred->files}, *files, (td_tensor *)(deferred + 1)};
    td_retain(td_buffer_of(deferred));
    td_retain(files->buffer);
    late.literal = &deferred->base;
    *value = late;
    return true;
}
