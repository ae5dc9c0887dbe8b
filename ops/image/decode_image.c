#include "ops/image/decode_image.h"
#include "ops/core/descriptor.h"
#include "ops/image/images.h"
#include "ops/image/upright.h"
#include "ops/kernels/colours.h"

#define PIXELS_A_PIECE ((size_t)1 << 17)

static const char *const modes[] = {"rgb", "bgr", "gray", "rgba", "stored", NULL};

typedef struct {
    image_list images;
    image_mode mode;
    const uint8_t *background;
    td_tensor *y;
} decoding;

static bool read_background(td_context *context, const td_argument *given, image_mode mode, uint8_t *colour) {
    if (mode == IMAGE_RGBA || mode == IMAGE_STORED) {
        return td_invalid(context, "`background` replaces transparency, but `mode` %s keeps it", modes[mode]);
    }
    bool is_colour = given->length == 1 || given->length == 3;
    for (int i = 0; is_colour && i < 3; i++) {
        int64_t level = given->list[i % given->length];
        is_colour = level >= 0 && level <= UINT8_MAX;
        colour[i] = (uint8_t)level;
    }
    return is_colour ||
           td_invalid(context, "`background` is %s but must be a grey, or red, green and blue, from 0 to 255",
                      td_list_text(given->length, given->list).text);
}

// `shape` is [N,H,W,C]. The first axis is for a batch only, and the last for several channels.
static bool new_result(td_context *context, const decoding *job, td_dtype dtype, const int64_t *shape) {
    int first = !job->images.is_batch;
    return td_tensor_new(context, dtype, 3 - first + (shape[3] > 1), shape + first, job->y);
}

typedef struct {
    const colour_table *kernels;
    colour_change change;
    const uint8_t *from;
    uint8_t *to;
} recolouring;

static void change_piece(void *argument, size_t begin, size_t end) {
    const recolouring *work = argument;
    work->kernels->change(&work->change, work->from + begin * work->change.channels, end - begin,
                          work->to + begin * work->change.new_channels);
}

static bool change_pixels(td_context *context, decoding *job, const td_tensor *x) {
    const td_tensor *pixels = &job->images.pixels;
    const int64_t *in = pixels->shape;
    if (job->mode == IMAGE_STORED || (job->mode == IMAGE_RGB && in[3] == 3)) {
        *job->y = *pixels;
        return td_tensor_describe(context, TD_UINT8, x->rank, x->shape, job->y);
    }
    colour_change change = {(size_t)in[3], image_pixel_size(NULL, job->mode), job->mode == IMAGE_BGR,
                            job->background};
    int64_t shape[] = {in[0], in[1], in[2], (int64_t)change.new_channels};
    return new_result(context, job, TD_UINT8, shape) &&
           td_parallel(context, pixels->count / change.channels, PIXELS_A_PIECE, change_piece,
                       &(recolouring){colour_kernels(context), change, pixels->data, job->y->data});
}

static td_dtype describe_file(const decoding *job, size_t index, int64_t *shape) {
    const image_header *header = &job->images.headers[index];
    td_dtype dtype = job->mode == IMAGE_STORED ? header->stored_dtype : TD_UINT8;
    shape[0] = (int64_t)job->images.count;
    shape[1] = (int64_t)upright_height(header);
    shape[2] = (int64_t)upright_width(header);
    shape[3] = (int64_t)(image_pixel_size(header, job->mode) / td_dtype_size(dtype));
    return dtype;
}

static bool decode_file(td_context *context, void *argument, size_t index) {
    const decoding *job = argument;
    size_t size = td_tensor_bytes(job->y) / job->images.count;
    return upright_decode(context, &job->images.headers[index], job->mode, job->background,
                          (uint8_t *)job->y->data + index * size);
}

static bool decode_files(td_context *context, decoding *job) {
    int64_t shape[4], other[4];
    td_dtype dtype = describe_file(job, 0, shape);
    size_t total = 0;
    for (size_t i = 0; i < job->images.count; i++) {
        td_dtype other_dtype = describe_file(job, i, other);
        if (other_dtype != dtype || memcmp(shape, other, sizeof shape) != 0) {
            return td_invalid(context,
                              "image %zu is %s %s but image 0 is %s %s, and the images of `x` must come out "
                              "alike; resize_image brings them to one size",
                              i, td_dtype_name(other_dtype), td_list_text(3, other + 1).text,
                              td_dtype_name(dtype), td_list_text(3, shape + 1).text);
        }
        if (!upright_count_bytes(context, &job->images.headers[i], job->mode, &total)) {
            return false;
        }
    }
    return new_result(context, job, dtype, shape) && image_list_each(context, &job->images, decode_file, job);
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    uint8_t colour[3];
    decoding job = {.mode = (image_mode)arguments[MODE].integer,
                    .background = arguments[BACKGROUND].present ? colour : NULL,
                    .y = y};
    if ((job.background && !read_background(context, &arguments[BACKGROUND], job.mode, colour)) ||
        !image_list_read(context, &arguments[X], true, &job.images)) {
        return false;
    }
    if (!job.images.headers) {
        return change_pixels(context, &job, &arguments[X].tensor);
    }
    for (size_t i = 0; i < job.images.count && !arguments[EXIF].integer; i++) {
        job.images.headers[i].turn = (image_turn){0};
    }
    return decode_files(context, &job);
}

const td_op td_op_decode_image = {
    .name = "decode_image",
    .summary =
        "Decodes JPEG, PNG and WebP files to the pixels that Pillow gives. An animation gives its first "
        "frame, and colour profiles are ignored.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR,
                     "A file as a string or as uint8 of rank 1, or several of one size as strings of rank 1. "
                     "Pixels as [H,W], [H,W,C] or [N,H,W,C] only change their mode.",
                     .dtypes = TD_ALL_DTYPES, .takes_images = true),
        TD_PARAMETER("mode", TD_WORD,
                     "The channels. gray is Pillow's L. stored keeps the file's channels, its 16 bits and a "
                     "palette's indices; the others keep the high byte of 16 bits.",
                     .fallback = "\"rgb\"", .words = modes),
        TD_PARAMETER("exif", TD_BOOLEAN, "Whether to turn the image upright, as its EXIF or XMP data says.",
                     .fallback = "true"),
        TD_PARAMETER("background", TD_LIST,
                     "A grey, or red, green and blue, to put under transparency. Without it, rgb, bgr and "
                     "gray drop the alpha channel.",
                     .optional = true)),
    .results = TD_Y("[H,W,C], or [H,W] for one channel. Several images give a leading axis.",
                    .dtypes = TD_SET(TD_UINT8) | TD_SET(TD_UINT16)),
    .example_request = "{\"x\":{\"b64\":\"iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAAD0lEQVR4"
                       "nGP4z8DAwPAfAAcAAf9+CLHQAAAAAElFTkSuQmCC\"}}",
    .example_reply = "{\"y\":{\"dtype\":\"uint8\",\"shape\":[1,2,3],\"data\":[[[255,0,0],[0,0,255]]]}}",
    .run = run,
};
