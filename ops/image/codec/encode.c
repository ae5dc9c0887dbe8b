// From a tensor to an image file: which tensors are pictures, and their samples.
#include "ops/image/codec/encode.h"

// The libraries' limits.
#define LONGEST_JPEG_SIDE 65500
#define LONGEST_PNG_SIDE 1000000

#define FIRST_CAPACITY ((size_t)4 << 10)
#define SAMPLES_A_PIECE ((size_t)1 << 20)
// Compressing a sample takes about as long as moving this many bytes.
#define WORK_PER_SAMPLE 32

const char *td_image_objection(td_image_format format, const td_tensor *pixels) {
    if (pixels->dtype != TD_BOOL && !td_dtype_in(pixels->dtype, TD_INTEGERS)) {
        return "holds only bool or integers from 0 to 255, which clip and cast can make";
    }
    if (pixels->rank != 2 && pixels->rank != 3) {
        return pixels->rank == 4 && pixels->shape[0] == 1
                   ? "holds [H,W] or [H,W,C] with no batch axis, which squeeze removes"
                   : "holds only the shapes [H,W] and [H,W,C]";
    }
    if (pixels->count == 0) {
        return "holds no empty tensor";
    }
    int64_t channels = pixels->rank == 3 ? pixels->shape[2] : 1;
    int64_t side = TD_MAX(pixels->shape[0], pixels->shape[1]);
    if (format == TD_JPEG && channels != 1 && channels != 3) {
        return "holds 1 or 3 channels, on the last axis";
    }
    if (format == TD_JPEG && side > LONGEST_JPEG_SIDE) {
        return "holds at most 65500 pixels a side";
    }
    if (channels > 4) {
        return "holds 1 to 4 channels, on the last axis";
    }
    return side > LONGEST_PNG_SIDE ? "holds at most 1000000 pixels a side" : NULL;
}

bool image_encoding_reserve(td_context *context, image_encoding *encoding, size_t size) {
    if (encoding->capacity - encoding->size >= size) {
        return true;
    }
    size_t capacity = TD_MAX(encoding->size + size, encoding->capacity + encoding->capacity / 2);
    uint8_t *bytes = td_resize(context, encoding->bytes, capacity, 1);
    if (bytes) {
        encoding->bytes = bytes;
        encoding->capacity = capacity;
    }
    return bytes != NULL;
}

typedef struct {
    const uint8_t *mask;
    uint8_t *levels;
} whitening;

static void whiten(void *argument, size_t begin, size_t end) {
    const whitening job = *(const whitening *)argument;
    for (size_t at = begin; at < end; at++) {
        job.levels[at] = (uint8_t)-job.mask[at];
    }
}

static bool read_samples(td_context *context, td_image_format format, const td_tensor *pixels,
                         td_tensor *samples) {
    if (pixels->dtype == TD_BOOL) {
        return td_tensor_new(context, TD_UINT8, pixels->rank, pixels->shape, samples) &&
               td_parallel(context, pixels->count, SAMPLES_A_PIECE, whiten,
                           &(whitening){pixels->data, samples->data});
    }
    bool is_deep = format == TD_PNG && pixels->dtype == TD_UINT16;
    if (td_tensor_convert(context, "the result", pixels, is_deep ? TD_UINT16 : TD_UINT8, samples)) {
        return true;
    }
    if (context->error.code == TD_INVALID_ARGUMENT) {
        td_error_append(&context->error, "; a picture holds integers from 0 to 255, and a PNG also uint16");
    }
    return false;
}

bool td_image_encode(td_context *context, td_image_format format, const td_tensor *pixels, td_tensor *file) {
    const char *objection = td_image_objection(format, pixels);
    if (objection) {
        return td_invalid(context, "the image format %s", objection);
    }
    td_scope scope = td_scope_open(context);
    td_tensor samples;
    image_encoding encoding = {.pixels = &samples,
                               .height = (size_t)pixels->shape[0],
                               .width = (size_t)pixels->shape[1],
                               .channels = pixels->rank == 3 ? (size_t)pixels->shape[2] : 1,
                               .bytes = td_allocate(context, FIRST_CAPACITY, 1),
                               .capacity = FIRST_CAPACITY};
    if (!encoding.bytes || !td_expect_work(context, pixels->count * WORK_PER_SAMPLE) ||
        !read_samples(context, format, pixels, &samples) ||
        !(format == TD_JPEG ? image_encode_jpeg : image_encode_png)(context, &encoding)) {
        return false;
    }
    td_scope_close_keeping(context, scope, encoding.bytes);
    *file = (td_tensor){
        TD_UINT8, 1, encoding.size, encoding.bytes, td_buffer_of(encoding.bytes), {(int64_t)encoding.size}};
    return true;
}
