// grid_sample, affine_grid and roi_align.
#include "tests/unit/vision/plain.h"

enum { LINEAR, NEAREST, CUBIC };
enum { ZEROS, BORDER, REFLECTION };

typedef struct {
    td_tensor x, grid;
    int mode, padding;
    bool aligns;
} warping;

// -1 stands for a zero.
static int64_t padded_index(const warping *how, int64_t index, int64_t length) {
    while (how->padding == REFLECTION && length > 1 && (index < 0 || index >= length)) {
        index = index < 0 ? -index - !how->aligns : 2 * (length - 1) + !how->aligns - index;
    }
    int64_t inside = TD_MIN(TD_MAX(index, 0), length - 1);
    return how->padding == ZEROS && inside != index ? -1 : inside;
}

static long double plain_sample(const warping *how, size_t point, int axis, int64_t slice) {
    int axes = how->x.rank - 2;
    if (axis == axes) {
        return number_at(&how->x, (size_t)slice);
    }
    int64_t length = how->x.shape[2 + axis];
    long double given = number_at(&how->grid, (point + 1) * (size_t)axes - 1 - (size_t)axis), sum = 0;
    long double place = how->aligns ? (given + 1) / 2 * (length - 1) : ((given + 1) * length - 1) / 2;
    place = how->mode == NEAREST ? rintl(place) : place;
    for (int64_t i = (int64_t)floorl(place) - 1; i < place + 2; i++) {
        long double weight = (how->mode == CUBIC ? cubic_filter : linear_filter)(i - place);
        int64_t index = padded_index(how, i, length);
        sum += index < 0 || weight == 0 ? 0
                                        : weight * plain_sample(how, point, axis + 1, slice * length + index);
    }
    return sum;
}

static td_tensor warp(td_context *context, const warping *how) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", how->x);
    add_tensor(context, &inputs, "grid", how->grid);
    add_word(context, &inputs, "mode", (const char *[]){"linear", "nearest", "cubic"}[how->mode]);
    add_word(context, &inputs, "padding_mode",
             (const char *[]){"zeros", "border", "reflection"}[how->padding]);
    add_integer(context, &inputs, "align_corners", how->aligns);
    return result_in_both_builds(context, "grid_sample", &inputs);
}

// Both tensors hold random bits.
static warping random_warping(td_context *context, test_random *random, int64_t channels, int64_t points) {
    int axes = (int)random_between(random, 1, 3);
    int64_t shape[5] = {random_between(random, 1, 2), channels}, grid[5] = {shape[0]};
    for (int axis = 0; axis < axes; axis++) {
        shape[2 + axis] = random_between(random, 1, 9);
        grid[1 + axis] = axis == 0 ? points : random_between(random, 1, 2);
    }
    grid[axes + 1] = axes;
    warping how = {.mode = (int)random_between(random, 0, 2), .padding = (int)random_between(random, 0, 2)};
    how.aligns = random_bits(random) % 2;
    how.x = random_tensor(context, random, random_dtype(random, TD_NUMERIC), axes + 2, shape);
    how.grid = random_tensor(context, random, random_dtype(random, TD_FLOATS), axes + 2, grid);
    return how;
}

static void grid_sample_matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 400; round++) {
        td_context *context = random_context(&random);
        int64_t channels = round % 40 == 1 ? 70 : 2,
                rows = round % 40 ? random_between(&random, 0, 12) : 1100;
        warping how = random_warping(context, &random, channels, rows);
        how.x = finite_numbers(context, &random, how.x.dtype, how.x.rank, how.x.shape);
        for (size_t at = 0; at < how.grid.count; at++) {
            set_float(&how.grid, at, (double)random_between(&random, -48, 48) / (round % 2 ? 8 : 32));
        }
        td_tensor y = warp(context, &how);
        size_t points = how.grid.count / (size_t)(how.x.shape[0] * (y.rank - 2));
        assert_int_equal(y.dtype, how.x.dtype);
        assert_int_equal(y.count, (size_t)(how.x.shape[0] * channels) * points);
        for (size_t at = 0; points > 0 && at < y.count; at++) {
            size_t point = at / points / (size_t)channels * points + at % points;
            assert_interpolated(&y, at, plain_sample(&how, point, 0, (int64_t)(at / points)));
        }
        test_context_free(context);
    }
}

static void grid_sample_takes_any_bits(void **state) {
    test_random random = {2};
    for (int round = 0; round < 300; round++) {
        warping how = random_warping(*state, &random, 2, 150);
        assert_int_equal(warp(*state, &how).dtype, how.x.dtype);
    }
}

static void affine_grid_matches_a_plain_loop(void **state) {
    test_random random = {3};
    for (int round = 0; round < 60; round++) {
        int64_t axes = 2 + round % 2, size[5] = {random_between(&random, 1, 2), 7};
        for (int axis = 0; axis < axes; axis++) {
            size[2 + axis] = random_between(&random, 1, axis == axes - 1 && round < 8 ? 9000 : 4);
        }
        bool aligns = random_bits(&random) % 2;
        td_tensor x = finite_numbers(*state, &random, random_dtype(&random, TD_FLOATS), 3,
                                     (int64_t[]){size[0], axes, axes + 1});
        td_values inputs = {0};
        add_tensor(*state, &inputs, "x", x);
        add_tensor(*state, &inputs, "size", list_of(*state, (int)axes + 2, size));
        add_integer(*state, &inputs, "align_corners", aligns);
        td_tensor y = result_in_both_builds(*state, "affine_grid", &inputs);
        assert_memory_equal(y.shape + 1, size + 2, (size_t)axes * sizeof *size);
        for (size_t at = 0; at < y.count; at++) {
            int64_t place[5] = {0};
            coordinates_of(&y, at, place);
            size_t row = (size_t)((place[0] * axes + place[axes + 1]) * (axes + 1));
            long double expected = number_at(&x, row + (size_t)axes);
            for (int64_t column = 0; column < axes; column++) {
                long double i = place[axes - column], length = y.shape[axes - column];
                long double base = length == 1 ? 0
                                   : aligns    ? 2 * i / (length - 1) - 1
                                               : (2 * i + 1) / length - 1;
                expected += number_at(&x, row + (size_t)column) * base;
            }
            assert_interpolated(&y, at, expected);
        }
    }
}

typedef struct {
    td_tensor x;
    int64_t bins[2], ratio, images[3];
    double boxes[3][4];
    bool takes_max, shifts;
} cropping;

// The sum of the four weighted neighbours, or the largest of them.
static long double plain_point(const cropping *how, int64_t channel, long double y, long double x) {
    int64_t height = how->x.shape[2], width = how->x.shape[3];
    if (y < -1 || y > height || x < -1 || x > width) {
        return 0;
    }
    y = fminl(fmaxl(y, 0), height - 1);
    x = fminl(fmaxl(x, 0), width - 1);
    long double sum = 0, max = -INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        int64_t row = (int64_t)y + corner / 2, column = (int64_t)x + corner % 2;
        int64_t at = (channel * height + TD_MIN(row, height - 1)) * width + TD_MIN(column, width - 1);
        long double term =
            linear_filter(row - y) * linear_filter(column - x) * number_at(&how->x, (size_t)at);
        sum += term;
        max = fmaxl(max, term);
    }
    return how->takes_max ? max : sum;
}

static long double plain_bin(const cropping *how, const int64_t *at) {
    long double start[2], step[2], sum = 0, max = -INFINITY;
    int64_t samples[2];
    for (int axis = 0; axis < 2; axis++) {
        const double *edges = how->boxes[at[0]] + 1 - axis;
        long double bin =
            (how->shifts ? edges[2] - edges[0] : fmax(edges[2] - edges[0], 1)) / how->bins[axis];
        samples[axis] = how->ratio ? how->ratio : (int64_t)fmaxl(ceill(bin), 0);
        start[axis] = edges[0] - how->shifts * 0.5L + at[2 + axis] * bin;
        step[axis] = bin / samples[axis];
    }
    for (int64_t i = 0; i < samples[0] * samples[1]; i++) {
        int64_t row = i / samples[1], column = i % samples[1];
        long double value =
            plain_point(how, how->images[at[0]] * how->x.shape[1] + at[1], start[0] + (row + 0.5L) * step[0],
                        start[1] + (column + 0.5L) * step[1]);
        sum += value / samples[0] / samples[1];
        max = fmaxl(max, value);
    }
    return how->takes_max && isfinite(max) ? max : sum;
}

static td_values crop_inputs(td_context *context, const cropping *how) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", how->x);
    add_tensor(context, &inputs, "rois", tensor_of(context, TD_FLOAT64, 2, (int64_t[]){3, 4}, how->boxes));
    add_tensor(context, &inputs, "batch_indices", list_of(context, 3, how->images));
    add_integer(context, &inputs, "output_height", how->bins[0]);
    add_integer(context, &inputs, "output_width", how->bins[1]);
    add_integer(context, &inputs, "sampling_ratio", how->ratio);
    add_word(context, &inputs, "mode", how->takes_max ? "max" : "avg");
    add_word(context, &inputs, "coordinate_transformation_mode",
             how->shifts ? "half_pixel" : "output_half_pixel");
    return inputs;
}

// The bins are powers of two and the edges are off the grid, so that no sample is within rounding of an end.
static void roi_align_matches_a_plain_loop(void **state) {
    test_random random = {4};
    for (int round = 0; round < 120; round++) {
        cropping how = {.bins = {1 << round % 3, round % 40 == 2 ? 512 : 1 << round % 4},
                        .ratio = random_between(&random, 0, 2),
                        .takes_max = random_bits(&random) % 2,
                        .shifts = random_bits(&random) % 2};
        int64_t shape[] = {2, round % 40 ? 2 : 70, random_between(&random, 1, 9),
                           random_between(&random, 1, 9)};
        how.x = finite_numbers(*state, &random, random_dtype(&random, TD_NUMBERS), 4, shape);
        for (int i = 0; i < 12; i++) {
            how.boxes[i / 4][i % 4] = (double)random_between(&random, -12, 20) / 4 + (i & 2) * 2 + 0x1p-16;
            how.images[i / 4] = random_between(&random, 0, 1);
        }
        td_values inputs = crop_inputs(*state, &how);
        td_tensor y = result_in_both_builds(*state, "roi_align", &inputs);
        assert_int_equal(y.count, 3 * shape[1] * how.bins[0] * how.bins[1]);
        for (size_t at = 0; at < y.count; at++) {
            int64_t place[4] = {0};
            coordinates_of(&y, at, place);
            assert_interpolated(&y, at, plain_bin(&how, place));
        }
    }
}

static void roi_align_stops_within_a_box(void **state) {
    test_random random = {5};
    cropping how = {
        finite_numbers(*state, &random, TD_FLOAT32, 4, (int64_t[]){1, 64, 2, 2}), {32, 32}, .ratio = 4096};
    td_values inputs = crop_inputs(*state, &how);
    assert_stops_soon(*state, "roi_align", &inputs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grid_sample_matches_a_plain_loop), context_test(grid_sample_takes_any_bits),
        context_test(affine_grid_matches_a_plain_loop),     context_test(roi_align_matches_a_plain_loop),
        context_test(roi_align_stops_within_a_box),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
