#include "ops/image/upright.h"

#include "ops/kernels/dispatch.h"

#define PREFETCH_ROWS 8

typedef struct {
    const image_header *header;
    uint8_t *pixels;
    size_t pixel_size;
} placement;

// Gathers pixels that are `step` bytes apart. Three bytes move as four, since the next pixel overwrites the
// fourth. The two ends move exactly, as they may be the last bytes of their buffers.
TD_INLINE void gather(uint8_t *to, const uint8_t *from, ptrdiff_t step, size_t count, size_t size) {
    memcpy(to, from, size);
#pragma GCC unroll 4
    for (size_t i = 1; i < count - 1; i++) {
        memcpy(to + i * size, from + (ptrdiff_t)i * step, size == 3 ? 4 : size);
    }
    memcpy(to + (count - 1) * size, from + (ptrdiff_t)(count - 1) * step, size);
}

// Each column of the band is a short run in one row of the result.
TD_INLINE void place_transposed(placement to, image_rows rows, size_t size) {
    size_t height = to.header->height, width = to.header->width;
    image_turn turn = to.header->turn;
    const uint8_t *from = rows.pixels + (turn.flips_rows ? rows.count - 1 : 0) * rows.stride;
    ptrdiff_t step = turn.flips_rows ? -(ptrdiff_t)rows.stride : (ptrdiff_t)rows.stride;
    uint8_t *first = to.pixels + (turn.flips_rows ? height - rows.first - rows.count : rows.first) * size;
    for (size_t row = 0; row < width; row++) {
        uint8_t *ahead = first + TD_MIN(row + PREFETCH_ROWS, width - 1) * height * size;
        __builtin_prefetch(ahead, 1);
        __builtin_prefetch(ahead + rows.count * size - 1, 1);
        gather(first + row * height * size, from + (turn.flips_columns ? width - 1 - row : row) * size, step,
               rows.count, size);
    }
}

TD_INLINE void place(placement to, image_rows rows, size_t size) {
    size_t height = to.header->height, width = to.header->width;
    image_turn turn = to.header->turn;
    if (turn.transposes) {
        place_transposed(to, rows, size);
        return;
    }
    for (size_t y = rows.first; y < rows.first + rows.count; y++) {
        const uint8_t *from = rows.pixels + (y - rows.first) * rows.stride;
        uint8_t *row = to.pixels + (turn.flips_rows ? height - 1 - y : y) * width * size;
        if (turn.flips_columns) {
            gather(row, from + (width - 1) * size, -(ptrdiff_t)size, width, size);
        } else {
            memcpy(row, from, width * size);
        }
    }
}

static bool place_rows(td_context *context, void *argument, const image_rows *rows) {
    (void)context;
    const placement *to = argument;
    if (to->pixel_size == 3) {
        place(*to, *rows, 3);
    } else if (to->pixel_size == 1) {
        place(*to, *rows, 1);
    } else if (to->pixel_size == 4) {
        place(*to, *rows, 4);
    } else {
        place(*to, *rows, to->pixel_size);
    }
    return true;
}

bool upright_decode(td_context *context, const image_header *header, image_mode mode,
                    const uint8_t *background, uint8_t *pixels) {
    image_request request = {mode, 1, {0, 0, header->height, header->width}, background};
    return image_decode_rows(context, header, &request, place_rows,
                             &(placement){header, pixels, image_pixel_size(header, mode)});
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
