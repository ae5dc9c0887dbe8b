#include "ops/image/resize_stream.h"

#include <string.h>

#define LANES RESAMPLE_LANES
// The samples of each row that a pass across takes at a time, so that their lanes stay in the cache.
#define STRIP_SAMPLES 2560
// Neighbouring strips and bands both read the taps between them, so each spans several times as many.
#define STRIP_TAPS 6
#define BAND_TAPS 16
#define BAND_BYTES (1 << 20)
// A second core is worth waking for a window of this many pixels, unless a draft leaves it little but codes.
#define SHARED_PIXELS (1 << 18)
#define SHARED_REDUCTION 4
// The upper part is the larger, since the lower one's decoder must pass over its codes too.
#define UPPER_PERCENT 60

// Rows [first, first + count), packed.
typedef struct {
    uint8_t *pixels;
    size_t first, count, capacity, size;
} row_store;

typedef struct {
    const resize_plan *plan;
    const resample_kernel_table *kernels;
    resize_target target;
    // The output rows that are still to be made.
    size_t next, end;
    // What waits for the pass down, and for the pass across.
    row_store held, block;
    // Finished rows, where the target's pixels do not lie side by side. Else NULL.
    uint8_t *unturned;
    size_t strip_outputs;
    void *scratch;
} resize_stream;

static size_t input_size(const resize_plan *plan) {
    return plan->window.width * plan->channels;
}

static size_t output_size(const resize_plan *plan) {
    return plan->columns.count * plan->channels;
}

// The row after the last one that the stream needs.
static size_t input_end(const resize_stream *stream) {
    return stream->plan->rows.first[stream->end - 1] + stream->plan->rows.taps;
}

static bool open_store(td_context *context, row_store *store, size_t capacity, size_t size) {
    *store = (row_store){td_allocate(context, capacity, size), .capacity = capacity, .size = size};
    return store->pixels;
}

static image_rows stored_rows(const row_store *store) {
    return (image_rows){store->pixels, store->first, store->count, store->size};
}

// Room for `count` more rows at the store's end.
static uint8_t *append_rows(row_store *store, size_t count) {
    store->count += count;
    return store->pixels + (store->count - count) * store->size;
}

// The same in `held`, for the rows from `first` on. It drops those that no output needs any more.
static uint8_t *hold_rows(resize_stream *stream, size_t first, size_t count) {
    row_store *held = &stream->held;
    size_t needed = stream->plan->rows.first[stream->next];
    if (needed >= held->first + held->count) {
        held->first = first;
        held->count = 0;
    } else if (held->count + count > held->capacity) {
        size_t dropped = needed - held->first;
        held->first = needed;
        held->count -= dropped;
        memmove(held->pixels, held->pixels + dropped * held->size, held->count * held->size);
    }
    return append_rows(held, count);
}

static uint8_t *target_row(const resize_stream *stream, size_t row) {
    return stream->target.pixels + (ptrdiff_t)row * stream->target.row_step;
}

static void turn_rows(const resize_stream *stream, size_t first, size_t count) {
    const resize_plan *plan = stream->plan;
    for (size_t i = 0; stream->unturned && i < count; i++) {
        stream->kernels->spread(stream->unturned + i * output_size(plan), plan->columns.count, plan->channels,
                                target_row(stream, first + i), stream->target.column_step);
    }
}

static bool pass_across(td_context *context, const resize_stream *stream, const image_rows *rows, uint8_t *to,
                        size_t to_stride) {
    const resample_table *columns = &stream->plan->columns;
    resample_block block = {rows->pixels,
                            to,
                            rows->stride,
                            to_stride,
                            rows->count,
                            stream->plan->channels,
                            .is_followed = rows->pixels != stream->block.pixels && rows->count == LANES};
    for (size_t x = 0; x < columns->count; x += stream->strip_outputs) {
        if (!td_keep_going(context)) {
            return false;
        }
        size_t end = TD_MIN(x + stream->strip_outputs, columns->count);
        stream->kernels->across(&block, columns, x, end, stream->scratch);
    }
    return true;
}

// The pass across, where it is the second.
static bool finish_block(td_context *context, resize_stream *stream) {
    image_rows rows = stored_rows(&stream->block);
    size_t first = stream->next - rows.count;
    stream->block.count = 0;
    if (!stream->unturned) {
        return pass_across(context, stream, &rows, target_row(stream, first),
                           (size_t)stream->target.row_step);
    }
    if (!pass_across(context, stream, &rows, stream->unturned, output_size(stream->plan))) {
        return false;
    }
    turn_rows(stream, first, rows.count);
    return true;
}

// Makes the next output row from its taps.
static bool make_row(td_context *context, resize_stream *stream, const uint8_t *pixels, size_t stride) {
    const resize_plan *plan = stream->plan;
    size_t row = stream->next++;
    resample_rows taps = {pixels, stride, input_size(plan), plan->rows.taps,
                          plan->rows.weights ? resample_weights(&plan->rows, row) : NULL};
    uint8_t *to = stream->unturned ? stream->unturned : target_row(stream, row);
    switch (plan->passes) {
    case PASSES_DOWN_FIRST:
        stream->kernels->down(&taps, append_rows(&stream->block, 1));
        return (stream->block.count < LANES && stream->next < stream->end) || finish_block(context, stream);
    case PASSES_ACROSS_FIRST:
        taps.size = output_size(plan);
        stream->kernels->down(&taps, to);
        break;
    case PASSES_TOGETHER:
        stream->kernels->both(&taps, &plan->columns, plan->channels, stream->scratch, to);
        break;
    case PASSES_BILINEAR:
    case PASSES_BILINEAR_TRANSPOSED:
        stream->kernels->bilinear(&taps, &plan->columns, plan->channels, plan->passes != PASSES_BILINEAR, to);
        break;
    case PASSES_NONE:
        stream->kernels->pick(pixels, &plan->columns, plan->channels, to);
        break;
    }
    turn_rows(stream, row, 1);
    return true;
}

// Makes each output row whose last tap is among `rows`.
static bool pass_down(td_context *context, resize_stream *stream, image_rows rows) {
    const resample_table *table = &stream->plan->rows;
    while (stream->next < stream->end &&
           table->first[stream->next] + table->taps <= rows.first + rows.count) {
        const uint8_t *pixels = rows.pixels + (table->first[stream->next] - rows.first) * rows.stride;
        if (!td_keep_going(context) || !make_row(context, stream, pixels, rows.stride)) {
            return false;
        }
    }
    return true;
}

// The pass across, where it is the first, and the pass down for as far as that leads.
static bool start_block(td_context *context, resize_stream *stream, image_rows rows) {
    uint8_t *to = hold_rows(stream, rows.first, rows.count);
    return pass_across(context, stream, &rows, to, stream->held.size) &&
           pass_down(context, stream, stored_rows(&stream->held));
}

static bool allocate_strips(td_context *context, resize_stream *stream) {
    const resize_plan *plan = stream->plan;
    const resample_table *columns = &plan->columns;
    size_t pixels = TD_MAX(STRIP_SAMPLES / plan->channels, STRIP_TAPS * columns->taps), most = 0;
    stream->strip_outputs = TD_MAX(pixels * columns->count / (plan->window.width + columns->count), 1);
    for (size_t x = 0; x < columns->count; x += stream->strip_outputs) {
        size_t end = TD_MIN(x + stream->strip_outputs, columns->count);
        most = TD_MAX(most, resample_reach(columns, x, end) + end - x);
    }
    stream->scratch = td_allocate(context, most, plan->channels * LANES);
    return stream->scratch;
}

static bool allocate_scratch(td_context *context, resize_stream *stream) {
    const resize_plan *plan = stream->plan;
    if (plan->passes == PASSES_TOGETHER) {
        stream->scratch = td_allocate(context, input_size(plan) + output_size(plan) + 8, sizeof(uint32_t));
        return stream->scratch;
    }
    bool passes_across = plan->passes == PASSES_ACROSS_FIRST || plan->passes == PASSES_DOWN_FIRST;
    return !passes_across || allocate_strips(context, stream);
}

// The caller has set the plan, the target and the range of outputs. Rows that do not last must be copied.
static bool open_stream(td_context *context, resize_stream *stream, bool rows_last) {
    const resize_plan *plan = stream->plan;
    size_t inputs = resample_reach(&plan->rows, stream->next, stream->end);
    size_t made_at_once = plan->passes == PASSES_DOWN_FIRST ? TD_MIN(LANES, stream->end - stream->next) : 1;
    stream->kernels = resample_kernels(context);
    if (stream->target.column_step != (ptrdiff_t)plan->channels || stream->target.row_step < 0) {
        stream->unturned = td_allocate(context, made_at_once, output_size(plan));
        if (!stream->unturned) {
            return false;
        }
    }
    if (!allocate_scratch(context, stream)) {
        return false;
    }
    // Spare rows make it rare that the held ones must be moved.
    size_t held = 4 * plan->rows.taps;
    if (plan->passes == PASSES_ACROSS_FIRST) {
        return open_store(context, &stream->held, TD_MIN(held + LANES, inputs), output_size(plan)) &&
               (rows_last || open_store(context, &stream->block, TD_MIN(LANES, inputs), input_size(plan)));
    }
    return (rows_last || open_store(context, &stream->held, TD_MIN(held, inputs), input_size(plan))) &&
           (plan->passes != PASSES_DOWN_FIRST ||
            open_store(context, &stream->block, made_at_once, input_size(plan)));
}

typedef struct {
    const resize_plan *plan;
    const uint8_t *window;
    size_t stride, band_rows;
    resize_target target;
} band_job;

static bool resize_band(td_context *context, void *argument, size_t band) {
    const band_job *job = argument;
    const resize_plan *plan = job->plan;
    resize_stream stream = {.plan = plan, .target = job->target, .next = band * job->band_rows};
    stream.end = TD_MIN(stream.next + job->band_rows, plan->rows.count);
    if (!open_stream(context, &stream, true)) {
        return false;
    }
    size_t end = input_end(&stream);
    if (plan->passes != PASSES_ACROSS_FIRST) {
        return pass_down(context, &stream, (image_rows){job->window, 0, end, job->stride});
    }
    for (size_t row = plan->rows.first[stream.next]; row < end; row += LANES) {
        image_rows rows = {job->window + row * job->stride, row, TD_MIN(LANES, end - row), job->stride};
        if (!start_block(context, &stream, rows)) {
            return false;
        }
    }
    return true;
}

// As many output rows as come from a whole number of blocks.
static size_t choose_band_rows(const resize_plan *plan) {
    double outputs_per_input = (double)plan->rows.count / (double)plan->window.height;
    double bytes_per_input = (double)input_size(plan) + (double)output_size(plan) * outputs_per_input;
    size_t inputs = TD_MAX(BAND_TAPS * plan->rows.taps, (size_t)(BAND_BYTES / bytes_per_input));
    inputs = td_piece_count(inputs, LANES) * LANES;
    if (inputs >= plan->window.height) {
        return plan->rows.count;
    }
    return TD_MAX((size_t)((double)(inputs - plan->rows.taps) * outputs_per_input), 1);
}

bool resize_from_pixels(td_context *context, const resize_plan *plan, const uint8_t *window, size_t stride,
                        resize_target target) {
    band_job job = {plan, window, stride, choose_band_rows(plan), target};
    return td_parallel_tasks(context, td_piece_count(plan->rows.count, job.band_rows), resize_band, &job);
}

static bool take_row(td_context *context, resize_stream *stream, const uint8_t *pixels, size_t row) {
    const resize_plan *plan = stream->plan;
    if (plan->passes == PASSES_ACROSS_FIRST) {
        memcpy(append_rows(&stream->block, 1), pixels, input_size(plan));
        if (stream->block.count < LANES && row + 1 < input_end(stream)) {
            return true;
        }
        image_rows rows = stored_rows(&stream->block);
        stream->block.first = row + 1;
        stream->block.count = 0;
        return start_block(context, stream, rows);
    }
    if (row < plan->rows.first[stream->next]) {
        return true;
    }
    memcpy(hold_rows(stream, row, 1), pixels, input_size(plan));
    return pass_down(context, stream, stored_rows(&stream->held));
}

// The output rows from `split` on go to whichever of two tasks claims them first. The upper one does so early
// in its work, so the lower one gets them only if a core was idle, and a busy daemon decodes nothing twice.
typedef struct {
    const resize_plan *plan;
    const image_header *header;
    size_t reduction, split;
    resize_target target;
    atomic_bool is_claimed;
} file_job;

typedef struct {
    resize_stream stream;
    file_job *job;
    // The first row that it decodes, and that at which it claims the lower part.
    size_t top, claiming_row;
    // The rest of the file, and any damage in it, is left to the lower task.
    bool has_stopped;
} file_part;

static bool take_rows(td_context *context, void *argument, const image_rows *rows) {
    file_part *part = argument;
    resize_stream *stream = &part->stream;
    for (size_t i = 0; i < rows->count && !part->has_stopped; i++) {
        size_t row = part->top + rows->first + i;
        if (row == part->claiming_row && atomic_exchange(&part->job->is_claimed, true)) {
            stream->end = part->job->split;
        }
        if (!take_row(context, stream, rows->pixels + i * rows->stride, row)) {
            return false;
        }
        part->has_stopped = stream->next == stream->end && stream->end < stream->plan->rows.count;
    }
    return !part->has_stopped;
}

static bool resize_part(td_context *context, void *argument, size_t index) {
    file_job *job = argument;
    const resize_plan *plan = job->plan;
    file_part part = {
        {.plan = plan, .target = job->target, .end = plan->rows.count}, job, .claiming_row = SIZE_MAX};
    if (index > 0) {
        if (atomic_exchange(&job->is_claimed, true)) {
            return true;
        }
        part.stream.next = job->split;
        part.top = plan->rows.first[job->split];
    } else if (job->split) {
        part.claiming_row = plan->rows.first[job->split - 1] / 4;
    }
    image_request request = {.mode = IMAGE_RGB, .reduction = job->reduction, .window = plan->window};
    request.window.top += part.top;
    request.window.height -= part.top;
    if (!open_stream(context, &part.stream, false)) {
        return false;
    }
    part.stream.block.first = part.top;
    return image_decode_rows(context, job->header, &request, take_rows, &part) || part.has_stopped;
}

bool resize_from_file(td_context *context, const resize_plan *plan, const image_header *header,
                      size_t reduction, resize_target target) {
    bool may_share = header->skips_rows && reduction <= SHARED_REDUCTION &&
                     plan->window.height * plan->window.width >= SHARED_PIXELS;
    file_job job = {plan,   header, reduction, may_share ? plan->rows.count * UPPER_PERCENT / 100 : 0,
                    target, false};
    return td_parallel_tasks(context, job.split ? 2 : 1, resize_part, &job);
}
