#include "ops/core/descriptor.h"
#include "ops/vision/sampling.h"
#include "ops/vision/working.h"
#include "tensord/scalar.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// A box of garbage would otherwise run until the deadline.
#define MAX_SAMPLES (1 << 24)
#define CORNERS 4
#define CHECK_GRAIN ((size_t)1 << 14)

enum {
    X,
    ROIS,
    BATCH_INDICES,
    OUTPUT_HEIGHT,
    OUTPUT_WIDTH,
    SPATIAL_SCALE,
    SAMPLING_RATIO,
    MODE,
    TRANSFORMATION
};
enum { AVERAGE, MAX };
enum { HALF_PIXEL, OUTPUT_HALF_PIXEL };
enum { ROWS, COLUMNS };

static const char *const MODES[] = {"avg", "max", NULL};
static const char *const TRANSFORMATIONS[] = {"half_pixel", "output_half_pixel", NULL};

typedef struct {
    const td_argument *arguments;
    td_dtype dtype;
    // As float64.
    td_tensor rois;
    const int64_t *images;
    atomic_size_t first_fault;
} roi_details;

// A box along one axis of `x`.
typedef struct {
    double start, bin;
    // In each bin. It is a whole number, but may be huge or NaN until the box is checked.
    double samples;
    int64_t length;
} box_axis;

// A float32 box is measured in float32, since its last bit can decide the number of samples.
static double rounded(const roi_details *details, double value) {
    return details->dtype == TD_FLOAT32 ? (float)value : value;
}

static box_axis measure_box(const roi_details *details, size_t box, int axis) {
    const td_argument *arguments = details->arguments;
    const double *edges = (const double *)details->rois.data + 4 * box + (axis == ROWS);
    bool shifts = arguments[TRANSFORMATION].integer == HALF_PIXEL;
    double scale = rounded(details, arguments[SPATIAL_SCALE].real), shift = shifts ? 0.5 : 0;
    double start = rounded(details, rounded(details, edges[0] * scale) - shift);
    double size = rounded(details, rounded(details, rounded(details, edges[2] * scale) - shift) - start);
    double bin =
        rounded(details, (!shifts && size < 1 ? 1 : size) / (double)arguments[OUTPUT_HEIGHT + axis].integer);
    int64_t ratio = arguments[SAMPLING_RATIO].integer;
    return (box_axis){start, bin, ratio > 0 ? (double)ratio : fmax(ceil(bin), 0),
                      arguments[X].tensor.shape[2 + axis]};
}

typedef enum { BOX_IS_FINE, BOX_HAS_NO_IMAGE, BOX_IS_NOT_FINITE, BOX_IS_HUGE } box_fault;

static box_fault fault_of(const roi_details *details, size_t box) {
    box_axis rows = measure_box(details, box, ROWS), columns = measure_box(details, box, COLUMNS);
    if (details->images[box] < 0 || details->images[box] >= details->arguments[X].tensor.shape[0]) {
        return BOX_HAS_NO_IMAGE;
    }
    if (!isfinite(rows.start + rows.bin) || !isfinite(columns.start + columns.bin)) {
        return BOX_IS_NOT_FINITE;
    }
    return rows.samples * columns.samples > MAX_SAMPLES ? BOX_IS_HUGE : BOX_IS_FINE;
}

static void check_piece(void *argument, size_t begin, size_t end) {
    roi_details *details = argument;
    for (size_t box = begin; box < end; box++) {
        if (fault_of(details, box) != BOX_IS_FINE) {
            td_keep_least(&details->first_fault, box);
            return;
        }
    }
}

static bool check_boxes(td_context *context, roi_details *details) {
    if (!td_parallel(context, (size_t)details->rois.shape[0], CHECK_GRAIN, check_piece, details)) {
        return false;
    }
    size_t box = details->first_fault;
    switch (box == SIZE_MAX ? BOX_IS_FINE : fault_of(details, box)) {
    case BOX_HAS_NO_IMAGE:
        return td_invalid(context, "`batch_indices`[%zu] is %" PRId64 ", but `x` has %" PRId64 " images", box,
                          details->images[box], details->arguments[X].tensor.shape[0]);
    case BOX_IS_NOT_FINITE:
        return td_invalid(context, "`rois`[%zu] times `spatial_scale` is not finite", box);
    case BOX_IS_HUGE:
        return td_invalid(
            context, "`rois`[%zu] needs over %d samples in each bin; set `sampling_ratio` from 1 to 4096",
            box, MAX_SAMPLES);
    default:
        return true;
    }
}

typedef struct {
    int64_t indices[2];
    double weights[2];
} neighbours;

// A sample up to one element outside moves to the edge. One further out has no weight.
static neighbours neighbours_of(const box_axis *axis, size_t bin, size_t sample) {
    double place = axis->start + ((double)bin + ((double)sample + 0.5) / axis->samples) * axis->bin;
    if (!(place >= -1 && place <= (double)axis->length)) {
        return (neighbours){{0}, {0}};
    }
    place = TD_MIN(TD_MAX(place, 0), (double)(axis->length - 1));
    int64_t low = (int64_t)place;
    double fraction = place - (double)low;
    return (neighbours){{low, TD_MIN(low + 1, axis->length - 1)}, {1 - fraction, fraction}};
}

// The stencil that has the same sample of every bin in the block.
static void locate_sample(const roi_details *details, const box_axis *box, sample_block block, size_t sample,
                          stencil *at) {
    size_t across = (size_t)box[COLUMNS].samples, width = (size_t)details->arguments[OUTPUT_WIDTH].integer;
    double share =
        details->arguments[MODE].integer == MAX ? 1 : 1 / (box[ROWS].samples * box[COLUMNS].samples);
    size_t pitch = stencil_pitch(block.points);
    at->points = block.points;
    at->corners = CORNERS;
    // The following channel is read at the same offsets.
    at->lookahead = (size_t)(box[ROWS].length * box[COLUMNS].length);
    for (size_t i = 0; i < pitch; i++) {
        size_t bin = block.first_point + i;
        neighbours rows = neighbours_of(&box[ROWS], bin / width, sample / across);
        neighbours columns = neighbours_of(&box[COLUMNS], bin % width, sample % across);
        for (size_t corner = 0; corner < CORNERS; corner++) {
            at->offsets[corner * pitch + i] =
                (int32_t)(rows.indices[corner / 2] * box[COLUMNS].length + columns.indices[corner % 2]);
            td_store_float(details->dtype, &at->weights, corner * pitch + i,
                           rows.weights[corner / 2] * columns.weights[corner % 2] * share);
        }
    }
}

static void fill_block(const sampling *task, sample_block block) {
    const roi_details *details = task->details;
    const box_axis box[] = {measure_box(details, block.group, ROWS),
                            measure_box(details, block.group, COLUMNS)};
    size_t samples = (size_t)(box[ROWS].samples * box[COLUMNS].samples);
    size_t image = (size_t)details->images[block.group], end = block.first_channel + block.channels;
    for (size_t channel = block.first_channel; samples == 0 && channel < end; channel++) {
        memset(td_sample_target(task, block, channel), 0, block.points * td_dtype_size(details->dtype));
    }
    stencil at;
    for (size_t sample = 0; sample < samples && !td_is_cancelled(task->context); sample++) {
        locate_sample(details, box, block, sample, &at);
        for (size_t channel = block.first_channel; channel < end; channel++) {
            (details->arguments[MODE].integer == MAX ? task->loops->max : task->loops->sum)(
                td_sample_target(task, block, channel), td_sample_source(task, image, channel), &at,
                sample > 0);
        }
    }
}

static bool check_arguments(td_context *context, const td_argument *arguments) {
    const td_tensor *x = &arguments[X].tensor, *rois = &arguments[ROIS].tensor;
    const td_tensor *images = &arguments[BATCH_INDICES].tensor;
    if (x->rank != 4) {
        return td_invalid(context, "`x` has shape %s but must be [N,C,H,W]", td_tensor_shape_text(x).text);
    }
    if (rois->rank != 2 || rois->shape[1] != 4) {
        return td_invalid(context, "`rois` has shape %s but must be [boxes,4]",
                          td_tensor_shape_text(rois).text);
    }
    if (images->rank != 1 || images->shape[0] != rois->shape[0]) {
        return td_invalid(context,
                          "`batch_indices` has shape %s but needs one entry for each row of `rois` %s",
                          td_tensor_shape_text(images).text, td_tensor_shape_text(rois).text);
    }
    for (const td_argument *size = &arguments[OUTPUT_HEIGHT]; size <= &arguments[OUTPUT_WIDTH]; size++) {
        if (size->integer < 1) {
            return td_invalid(context, "%s is %" PRId64 " but must be at least 1", size->name, size->integer);
        }
    }
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    const td_tensor *x = &arguments[X].tensor, *rois = &arguments[ROIS].tensor;
    if (!check_arguments(context, arguments)) {
        return false;
    }
    roi_details details = {arguments, td_working_float(x->dtype),
                           .images = arguments[BATCH_INDICES].tensor.data, .first_fault = SIZE_MAX};
    sampling task = {.fill = fill_block, .details = &details};
    const int64_t shape[] = {rois->shape[0], x->shape[1], arguments[OUTPUT_HEIGHT].integer,
                             arguments[OUTPUT_WIDTH].integer};
    return td_working_cast(context, rois, TD_FLOAT64, &details.rois) && check_boxes(context, &details) &&
           td_working_cast(context, x, details.dtype, &task.x) &&
           td_tensor_new(context, details.dtype, 4, shape, &task.y) &&
           td_sample(context, &task, details.dtype, CORNERS) &&
           td_working_cast(context, &task.y, x->dtype, y);
}

const td_op td_op_roi_align = {
    .name = "roi_align",
    .summary = "Cuts boxes out of images, and pools each to one size with bilinear samples.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "[N,C,H,W].", .typing = TD_SHARED_DTYPE, .dtypes = TD_NUMBERS),
        TD_PARAMETER("rois", TD_TENSOR, "[boxes,4], as x1, y1, x2, y2.", .dtypes = TD_NUMBERS),
        TD_PARAMETER("batch_indices", TD_TENSOR, "The image of each box.", .typing = TD_INDEX_DTYPE,
                     .is_list = true),
        TD_PARAMETER("output_height", TD_INTEGER, "The rows of bins in a box.", .fallback = "1"),
        TD_PARAMETER("output_width", TD_INTEGER, "The columns of bins in a box.", .fallback = "1"),
        TD_PARAMETER("spatial_scale", TD_REAL, "The factor from the coordinates of rois to those of x.",
                     .fallback = "1"),
        TD_PARAMETER("sampling_ratio", TD_INTEGER,
                     "The samples along each side of a bin. With 0 or less, that side's length, rounded up.",
                     .fallback = "0"),
        TD_PARAMETER("mode", TD_WORD, "How the samples of a bin are pooled.", .fallback = "\"avg\"",
                     .words = MODES),
        TD_PARAMETER("coordinate_transformation_mode", TD_WORD,
                     "half_pixel is torchvision's aligned=True, and the other its aligned=False.",
                     .fallback = "\"half_pixel\"", .words = TRANSFORMATIONS)),
    .results = TD_Y("[boxes,C,output_height,output_width]. Integers are rounded to the nearest."),
    .flags = TD_PREFERS_FLOAT,
    .example_request = "{\"x\":[[[[1,2],[3,4]]]],\"rois\":[[0,0,2,2]],\"batch_indices\":[0]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[1,1,1,1],\"data\":[[[[2.5]]]]}}",
    .run = run,
};
