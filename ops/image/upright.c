#include "ops/image/upright.h"

// Where the stored image's first pixel goes, and how far its next row and next column are from there.
typedef struct {
    uint8_t *origin;
    ptrdiff_t row_step, column_step;
    size_t width, pixel_size;
} placement;

// Column by column, since under a transposition the rows of a band are neighbours.
static inline __attribute__((always_inline)) void place_pixels(placement to, image_rows rows, size_t size) {
    uint8_t *column = to.origin + (ptrdiff_t)rows.first * to.row_step;
    for (size_t x = 0; x < to.width; x++) {
        for (size_t y = 0; y < rows.count; y++) {
            memcpy(column + (ptrdiff_t)x * to.column_step + (ptrdiff_t)y * to.row_step,
                   rows.pixels + y * rows.stride + x * size, size);
        }
    }
}

static bool place_rows(td_context *context, void *argument, const image_rows *rows) {
    (void)context;
    const placement *to = argument;
    if (to->column_step == (ptrdiff_t)to->pixel_size) {
        for (size_t y = 0; y < rows->count; y++) {
            memcpy(to->origin + (ptrdiff_t)(rows->first + y) * to->row_step, rows->pixels + y * rows->stride,
                   to->width * to->pixel_size);
        }
    } else if (to->pixel_size == 3) {
        place_pixels(*to, *rows, 3);
    } else if (to->pixel_size == 1) {
        place_pixels(*to, *rows, 1);
    } else if (to->pixel_size == 4) {
        place_pixels(*to, *rows, 4);
    } else {
        place_pixels(*to, *rows, to->pixel_size);
    }
    return true;
}

bool upright_decode(td_context *context, const image_header *header, image_mode mode,
                    const uint8_t *background, uint8_t *pixels) {
    size_t pixel_size = image_pixel_size(header, mode);
    ptrdiff_t near = (ptrdiff_t)pixel_size, far = (ptrdiff_t)(upright_width(header) * pixel_size);
    placement to = {.row_step = header->turn.transposes ? near : far,
                    .column_step = header->turn.transposes ? far : near,
                    .width = header->width,
                    .pixel_size = pixel_size};
    to.origin = pixels;
    if (header->turn.flips_rows) {
        to.origin += (ptrdiff_t)(header->height - 1) * to.row_step;
        to.row_step = -to.row_step;
    }
    if (header->turn.flips_columns) {
        to.origin += (ptrdiff_t)(header->width - 1) * to.column_step;
        to.column_step = -to.column_step;
    }
    image_request request = {mode, 1, {0, 0, header->height, header->width}, background};
    return image_decode_rows(context, header, &request, place_rows, &to);
}

bool upright_count_bytes(td_context *context, const image_header *header, image_mode mode, size_t *total) {
    size_t limit = context->max_pixel_bytes ? context->max_pixel_bytes : PTRDIFF_MAX;
    size_t bytes;
    if (__builtin_mul_overflow(header->height * header->width, image_pixel_size(header, mode), &bytes) ||
        bytes > limit - *total) {
        return td_fail(context, TD_TOO_LARGE,
                       "an image %zu high and %zu wide%s unpacks to more than max_body, which is %zu bytes",
                       upright_height(header), upright_width(header), *total ? ", with those before it," : "",
                       limit);
    }
    *total += bytes;
    return true;
}

static bool describe(td_context *context, td_string file, image_header *header, td_tensor *pixels) {
    if (!image_read_header(context, file, header) ||
        !upright_count_bytes(context, header, IMAGE_RGB, &(size_t){0})) {
        return false;
    }
    int64_t shape[] = {(int64_t)upright_height(header), (int64_t)upright_width(header), 3};
    return td_tensor_describe(context, TD_UINT8, 3, shape, pixels);
}

bool td_image_describe(td_context *context, td_string file, td_tensor *pixels) {
    return describe(context, file, &(image_header){0}, pixels);
}

bool td_image_decode(td_context *context, td_string file, td_tensor *pixels) {
    image_header header;
    return describe(context, file, &header, pixels) &&
           td_tensor_new(context, TD_UINT8, 3, pixels->shape, pixels) &&
           upright_decode(context, &header, IMAGE_RGB, NULL, pixels->data);
}
