// The order and the precision of each operation here decide the last bit of a weight, and so of a pixel.
#include "ops/image/resize_weights.h"

#include "ops/core/serial.h"

#include <math.h>

#define MAX_OPENCV_TAPS 8

typedef struct {
    const image_axis *axis;
    image_filter filter;
    resample_table *table;
} table_builder;

// How far from its centre each library's filter is not zero.
static const int radii[][IMAGE_LANCZOS + 1] = {
    [IMAGE_LIKE_PILLOW] = {0, 1, 2, 3}, [IMAGE_LIKE_OPENCV] = {0, 1, 2, MAX_OPENCV_TAPS / 2}};

static double sinc(double x) {
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

// Keys' cubic, whose slope at 1 is `a`.
static double cubic(double x, double a) {
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

static double filter_at(image_filter filter, image_library like, double offset) {
    double x = fabs(offset), radius = radii[like][filter];
    if (x >= radius) {
        return 0;
    }
    if (filter == IMAGE_BICUBIC) {
        return cubic(x, like == IMAGE_LIKE_PILLOW ? -0.5 : -0.75);
    }
    return filter == IMAGE_LANCZOS ? sinc(x) * sinc(x / radius) : 1 - x;
}

static size_t clamp_index(double place, size_t last) {
    return place <= 0 ? 0 : TD_MIN((size_t)place, last);
}

static size_t stored_output(const table_builder *builder, size_t output) {
    return builder->axis->is_mirrored ? builder->axis->count - 1 - output : output;
}

// Moves the taps inwards where they would pass the edge, and returns where they then start.
static size_t set_first(const table_builder *builder, size_t output, size_t wanted) {
    size_t last = builder->axis->size - builder->table->taps, first = TD_MIN(wanted, last);
    builder->table->first[stored_output(builder, output)] = builder->axis->is_mirrored ? last - first : first;
    return first;
}

static void add_weight(const table_builder *builder, size_t output, size_t tap, int32_t weight) {
    size_t stored = builder->axis->is_mirrored ? builder->table->taps - 1 - tap : tap;
    resample_pair *pair = resample_weights(builder->table, stored_output(builder, output)) + stored / 2;
    // Only short weights share a tap, and they have no high part.
    int16_t low = (int16_t)(pair->low[stored % 2] + weight);
    pair->low[stored % 2] = low;
    pair->high[stored % 2] = pair->high[stored % 2 + 2] = (int8_t)((weight - low) / 65536);
}

static bool allocate_weights(td_context *context, resample_table *table, size_t taps) {
    table->taps = taps;
    table->weights = td_allocate_zeroed(context, table->count, (taps + 1) / 2 * sizeof *table->weights);
    return table->weights;
}

// Pillow holds an image's extent as a float.
static double pillow_scale(const image_axis *axis) {
    return (double)(float)axis->size / (double)axis->resized;
}

static double opencv_scale(const image_axis *axis) {
    return 1 / ((double)axis->resized / (double)axis->size);
}

// Pillow steps from centre to centre, and the rounding of these additions settles the ties.
static bool pillow_nearest(td_context *context, const table_builder *builder) {
    const image_axis *axis = builder->axis;
    double scale = axis->size == axis->resized ? 1 : pillow_scale(axis), centre = scale / 2;
    for (size_t i = 0; i < axis->skipped + axis->count; i++) {
        if (!td_keep_going_at(context, i)) {
            return false;
        }
        if (i >= axis->skipped) {
            set_first(builder, i - axis->skipped, (size_t)centre);
        }
        centre += scale;
    }
    return true;
}

static bool opencv_nearest(td_context *context, const table_builder *builder) {
    double scale = opencv_scale(builder->axis);
    for (size_t i = 0; i < builder->axis->count; i++) {
        if (!td_keep_going_at(context, i)) {
            return false;
        }
        set_first(builder, i, (size_t)((double)(builder->axis->skipped + i) * scale));
    }
    return true;
}

// The pixels under Pillow's filter, which is stretched when the image shrinks.
typedef struct {
    size_t first, count;
    double centre, stretch;
} footprint;

static footprint pillow_footprint(const table_builder *builder, size_t output) {
    const image_axis *axis = builder->axis;
    if (axis->size == axis->resized) {
        return (footprint){axis->skipped + output, 1, (double)(axis->skipped + output) + 0.5, 1};
    }
    double scale = pillow_scale(axis), stretch = TD_MAX(scale, 1);
    double centre = ((double)(axis->skipped + output) + 0.5) * scale;
    double radius = radii[IMAGE_LIKE_PILLOW][builder->filter] * stretch;
    size_t first = clamp_index(centre - radius + 0.5, axis->size - 1);
    return (footprint){first, clamp_index(centre + radius + 0.5, axis->size) - first, centre, stretch};
}

static bool pillow_output(td_context *context, const table_builder *builder, size_t output, double *values) {
    footprint under = pillow_footprint(builder, output);
    double total = 0, shrink = 1 / under.stretch;
    for (size_t i = 0; i < under.count; i++) {
        if (!td_keep_going_at(context, i)) {
            return false;
        }
        double offset = ((double)(under.first + i) - under.centre + 0.5) * shrink;
        values[i] = filter_at(builder->filter, IMAGE_LIKE_PILLOW, offset);
        total += values[i];
    }
    size_t unused = under.first - set_first(builder, output, under.first);
    for (size_t i = 0; i < under.count && total != 0; i++) {
        if (!td_keep_going_at(context, i)) {
            return false;
        }
        double weight = values[i] / total * (1 << RESAMPLE_BITS);
        add_weight(builder, output, unused + i, (int32_t)(weight + copysign(0.5, weight)));
    }
    return true;
}

static bool pillow_weights(td_context *context, const table_builder *builder) {
    size_t taps = 1;
    for (size_t i = 0; i < builder->axis->count; i++) {
        if (!td_keep_going_at(context, i)) {
            return false;
        }
        size_t count = pillow_footprint(builder, i).count;
        taps = TD_MAX(taps, count);
    }
    double *values = td_allocate(context, taps, sizeof *values);
    bool done = values && allocate_weights(context, builder->table, taps);
    for (size_t i = 0; done && i < builder->axis->count; i++) {
        done = pillow_output(context, builder, i, values);
    }
    td_free(context, values);
    return done;
}

// OpenCV's filter is never stretched, and a tap beyond the edge reads the edge.
static void opencv_output(const table_builder *builder, size_t output) {
    const image_axis *axis = builder->axis;
    int radius = radii[IMAGE_LIKE_OPENCV][builder->filter];
    double centre = (float)(((double)(axis->skipped + output) + 0.5) * opencv_scale(axis) - 0.5);
    double leftmost = floor(centre) - radius + 1, values[MAX_OPENCV_TAPS], total = 0;
    for (int i = 0; i < 2 * radius; i++) {
        values[i] = filter_at(builder->filter, IMAGE_LIKE_OPENCV, leftmost + i - centre);
        total += values[i];
    }
    size_t first = set_first(builder, output, clamp_index(leftmost, axis->size - 1));
    for (int i = 0; i < 2 * radius; i++) {
        add_weight(builder, output, clamp_index(leftmost + i, axis->size - 1) - first,
                   (int32_t)rintf((float)(values[i] / total) * (1 << RESAMPLE_SHORT_BITS)));
    }
}

static bool opencv_weights(td_context *context, const table_builder *builder) {
    size_t taps = 2 * (size_t)radii[IMAGE_LIKE_OPENCV][builder->filter];
    if (!allocate_weights(context, builder->table, TD_MIN(taps, builder->axis->size))) {
        return false;
    }
    for (size_t i = 0; i < builder->axis->count; i++) {
        if (!td_keep_going_at(context, i)) {
            return false;
        }
        opencv_output(builder, i);
    }
    return true;
}

static bool fill_table(td_context *context, const table_builder *builder, image_library like) {
    if (builder->filter == IMAGE_NEAREST) {
        return like == IMAGE_LIKE_PILLOW ? pillow_nearest(context, builder)
                                         : opencv_nearest(context, builder);
    }
    return like == IMAGE_LIKE_PILLOW ? pillow_weights(context, builder) : opencv_weights(context, builder);
}

bool image_axis_table(td_context *context, image_method method, const image_axis *axis, resample_table *table,
                      size_t *start) {
    *table = (resample_table){axis->count, 1, td_allocate(context, axis->count, sizeof *table->first), NULL};
    if (!table->first || !fill_table(context, &(table_builder){axis, method.filter, table}, method.like)) {
        return false;
    }
    *start = table->first[0];
    for (size_t i = 0; i < table->count; i++) {
        table->first[i] -= *start;
    }
    return true;
}
