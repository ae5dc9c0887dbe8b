#include "ops/image/resize_frames.h"

#include "ops/image/resize_stream.h"
#include "ops/image/upright.h"

#include <string.h>

#define FILE_CHANNELS 3
#define MAX_REDUCTION 8
// Pillow shrinks the height first in an image that is more than this many times as high as wide.
#define PILLOW_TALL_RATIO 100

typedef struct {
    const image_list *images;
    const image_framing *framing;
    size_t channels, frame_bytes;
    uint8_t *frames;
    // Pixels have one size, and so one plan.
    resize_plan shared_plan;
} frame_job;

bool image_check_sides(td_context *context, const char *name, const td_argument *list) {
    if (list->length != 1 && list->length != 2) {
        return td_invalid(context, "`%s` has %d numbers but must be one number or [height,width]", name,
                          list->length);
    }
    for (int i = 0; i < list->length; i++) {
        if (list->list[i] < 1 || list->list[i] > IMAGE_MAX_SIDE) {
            return td_invalid(context, "`%s` is %s, but a side must be from 1 to %d", name,
                              td_list_text(list->length, list->list).text, IMAGE_MAX_SIDE);
        }
    }
    return true;
}

image_size image_upright_size(const image_list *images, size_t index) {
    if (!images->headers) {
        return (image_size){{images->pixels.shape[1], images->pixels.shape[2]}};
    }
    const image_header *header = &images->headers[index];
    return (image_size){{(int64_t)upright_height(header), (int64_t)upright_width(header)}};
}

static image_layout layout_for(const frame_job *job, image_size size) {
    return job->framing->lay_out(job->framing->arguments, size);
}

// The part of one side of the frame that the image covers.
static size_t covered_start(const image_layout *layout, int side) {
    return (size_t)TD_MAX(layout->corner[side], 0);
}

static size_t covered_count(const image_layout *layout, int side) {
    int64_t end = TD_MIN(layout->corner[side] + layout->resized.sides[side], layout->frame.sides[side]);
    return (size_t)end - covered_start(layout, side);
}

static resize_passes choose_passes(image_method method, image_size size, image_size resized,
                                   image_turn turn) {
    if (method.filter == IMAGE_NEAREST) {
        return PASSES_NONE;
    }
    if (method.like == IMAGE_LIKE_OPENCV) {
        if (method.filter != IMAGE_BILINEAR || TD_MIN(size.sides[0], size.sides[1]) < 2) {
            return PASSES_TOGETHER;
        }
        return turn.transposes ? PASSES_BILINEAR_TRANSPOSED : PASSES_BILINEAR;
    }
    bool height_first = size.sides[0] > size.sides[1] * PILLOW_TALL_RATIO && resized.sides[0] < size.sides[0];
    return height_first != turn.transposes ? PASSES_DOWN_FIRST : PASSES_ACROSS_FIRST;
}

static image_axis stored_axis(image_size size, const image_layout *layout, int side, bool is_mirrored) {
    return (image_axis){(size_t)size.sides[side], (size_t)layout->resized.sides[side],
                        (size_t)TD_MAX(-layout->corner[side], 0), covered_count(layout, side), is_mirrored};
}

static bool make_plan(td_context *context, const frame_job *job, image_size size, const image_layout *layout,
                      image_turn turn, resize_plan *plan) {
    image_method method = job->framing->method;
    if (memcmp(&size, &layout->resized, sizeof size) == 0) {
        method.filter = IMAGE_NEAREST;
    }
    image_axis rows = stored_axis(size, layout, turn.transposes, turn.flips_rows);
    image_axis columns = stored_axis(size, layout, !turn.transposes, turn.flips_columns);
    plan->passes = choose_passes(method, size, layout->resized, turn);
    plan->channels = job->channels;
    if (!image_axis_table(context, method, &rows, &plan->rows, &plan->window.top) ||
        !image_axis_table(context, method, &columns, &plan->columns, &plan->window.left)) {
        return false;
    }
    plan->window.height = resample_reach(&plan->rows, 0, rows.count);
    plan->window.width = resample_reach(&plan->columns, 0, columns.count);
    return true;
}

// Steps through the covered part of the frame in the order in which the image is stored.
static resize_target aim_at(const frame_job *job, uint8_t *frame, const image_layout *layout,
                            image_turn turn) {
    ptrdiff_t steps[] = {layout->frame.sides[1] * (ptrdiff_t)job->channels, (ptrdiff_t)job->channels};
    for (int side = 0; side < 2; side++) {
        bool is_mirrored = side == turn.transposes ? turn.flips_rows : turn.flips_columns;
        size_t start = covered_start(layout, side) + (is_mirrored ? covered_count(layout, side) - 1 : 0);
        frame += (ptrdiff_t)start * steps[side];
        steps[side] *= is_mirrored ? -1 : 1;
    }
    return (resize_target){frame, steps[turn.transposes], steps[!turn.transposes]};
}

static bool fill_margins(td_context *context, const frame_job *job, uint8_t *frame,
                         const image_layout *layout) {
    size_t top = covered_start(layout, 0), bottom = top + covered_count(layout, 0);
    size_t left = covered_start(layout, 1) * job->channels;
    size_t right = left + covered_count(layout, 1) * job->channels;
    size_t row_size = (size_t)layout->frame.sides[1] * job->channels;
    for (size_t y = 0; y < (size_t)layout->frame.sides[0]; y++) {
        if (!td_keep_going(context)) {
            return false;
        }
        uint8_t *row = frame + y * row_size;
        memset(row, job->framing->fill, y >= top && y < bottom ? left : right);
        memset(row + right, job->framing->fill, row_size - right);
    }
    return true;
}

// The largest that leaves both sides at least as long as they will be.
static size_t choose_reduction(image_size size, image_size resized) {
    int64_t most = TD_MIN(size.sides[0] / resized.sides[0], size.sides[1] / resized.sides[1]);
    int64_t reduction = MAX_REDUCTION;
    while (reduction > 1 && reduction > most) {
        reduction /= 2;
    }
    return (size_t)reduction;
}

static bool resize_file(td_context *context, const frame_job *job, size_t index, const image_layout *layout,
                        uint8_t *frame) {
    const image_header *header = &job->images->headers[index];
    image_size size = image_upright_size(job->images, index);
    bool drafts = job->framing->drafts && header->format == TD_JPEG;
    size_t reduction = drafts ? choose_reduction(size, layout->resized) : 1;
    for (int side = 0; side < 2; side++) {
        size.sides[side] = (int64_t)td_piece_count((size_t)size.sides[side], reduction);
    }
    resize_plan plan;
    return make_plan(context, job, size, layout, header->turn, &plan) &&
           resize_from_file(context, &plan, header, reduction, aim_at(job, frame, layout, header->turn));
}

static bool resize_one(td_context *context, void *argument, size_t index) {
    const frame_job *job = argument;
    image_size size = image_upright_size(job->images, index);
    image_layout layout = layout_for(job, size);
    uint8_t *frame = job->frames + index * job->frame_bytes;
    if (!fill_margins(context, job, frame, &layout)) {
        return false;
    }
    if (job->images->headers) {
        return resize_file(context, job, index, &layout, frame);
    }
    const resize_plan *plan = &job->shared_plan;
    size_t stride = (size_t)size.sides[1] * job->channels;
    const uint8_t *pixels = job->images->pixels.data;
    pixels += (index * (size_t)size.sides[0] + plan->window.top) * stride + plan->window.left * job->channels;
    return resize_from_pixels(context, plan, pixels, stride, aim_at(job, frame, &layout, (image_turn){0}));
}

static bool sides_fit(image_size size) {
    return TD_MIN(size.sides[0], size.sides[1]) >= 1 &&
           TD_MAX(size.sides[0], size.sides[1]) <= IMAGE_MAX_SIDE;
}

static bool check_layout(td_context *context, const frame_job *job, size_t index, image_layout *layout) {
    image_size size = image_upright_size(job->images, index);
    if (!sides_fit(size)) {
        return td_invalid(context, "`x` has a height and width of %s, but a side must be from 1 to %d",
                          td_list_text(2, size.sides).text, IMAGE_MAX_SIDE);
    }
    *layout = layout_for(job, size);
    return sides_fit(layout->resized) ||
           td_invalid(context, "`size` would take image %zu from %s to %s, but a side must be at most %d",
                      index, td_list_text(2, size.sides).text, td_list_text(2, layout->resized.sides).text,
                      IMAGE_MAX_SIDE);
}

// The first image's layout, whose frame all must share.
static bool check_layouts(td_context *context, const frame_job *job, image_layout *first) {
    const image_list *images = job->images;
    if (!check_layout(context, job, 0, first)) {
        return false;
    }
    for (size_t i = 1; images->headers && i < images->count; i++) {
        image_layout layout;
        if (!check_layout(context, job, i, &layout)) {
            return false;
        }
        if (memcmp(&layout.frame, &first->frame, sizeof layout.frame) != 0) {
            return td_invalid(context,
                              "image %zu comes out as %s and image 0 as %s, but a batch has one size; give "
                              "`size` as [height,width], or add `crop`",
                              i, td_list_text(2, layout.frame.sides).text,
                              td_list_text(2, first->frame.sides).text);
        }
    }
    return true;
}

bool image_resize_into_frames(td_context *context, const image_list *images, const image_framing *framing,
                              td_tensor *y) {
    frame_job job = {.images = images, .framing = framing};
    job.channels = images->headers ? FILE_CHANNELS : (size_t)images->pixels.shape[3];
    image_layout layout;
    if (!check_layouts(context, &job, &layout)) {
        return false;
    }
    int64_t shape[] = {(int64_t)images->count, layout.frame.sides[0], layout.frame.sides[1],
                       (int64_t)job.channels};
    int rank = 2 + images->is_batch + !images->lacks_channel_axis;
    if (!td_tensor_new(context, TD_UINT8, rank, shape + !images->is_batch, y)) {
        return false;
    }
    if (images->count == 0) {
        return true;
    }
    job.frames = y->data;
    job.frame_bytes = y->count / images->count;
    return (images->headers || make_plan(context, &job, image_upright_size(images, 0), &layout,
                                         (image_turn){0}, &job.shared_plan)) &&
           image_list_each(context, images, resize_one, &job);
}
