// Resizes each image of a list and sets it in a frame, which crops or pads it. Only what shows is computed.
#ifndef OPS_IMAGE_RESIZE_FRAMES_H
#define OPS_IMAGE_RESIZE_FRAMES_H

#include "ops/image/images.h"
#include "ops/image/resize_weights.h"

#define IMAGE_MAX_SIDE INT32_MAX

// The height and the width of an upright image.
typedef struct {
    int64_t sides[2];
} image_size;

typedef struct {
    image_size resized, frame;
    // Where the resized image starts in the frame. It is negative where the image is cropped.
    int64_t corner[2];
} image_layout;

typedef struct {
    image_method method;
    // A JPEG may be decoded at a fraction of its size.
    bool drafts;
    uint8_t fill;
    // The image and the frame must overlap. Sides above IMAGE_MAX_SIDE are refused afterwards.
    image_layout (*lay_out)(const td_argument *arguments, image_size size);
    const td_argument *arguments;
} image_framing;

// Checks that the list is one or two numbers from 1 to IMAGE_MAX_SIDE.
TD_CHECKED bool image_check_sides(td_context *context, const char *name, const td_argument *list);

// One number stands for both sides.
static inline image_size image_listed_size(const td_argument *list) {
    return (image_size){{list->list[0], list->list[list->length - 1]}};
}

image_size image_upright_size(const image_list *images, size_t index);

TD_CHECKED bool image_resize_into_frames(td_context *context, const image_list *images,
                                         const image_framing *framing, td_tensor *y);

#endif
