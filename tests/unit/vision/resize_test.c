#include "ops/vision/resize_rows.h"
#include "tests/unit/vision/plain.h"

#define MAX_AXES 5

static const char *const MODES[] = {"nearest", "linear", "cubic"};
static const char *const ROUNDINGS[] = {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"};
static const char *const TRANSFORMATIONS[] = {"half_pixel",    "half_pixel_symmetric", "pytorch_half_pixel",
                                              "align_corners", "asymmetric",           "tf_crop_and_resize"};

typedef struct {
    int rank;
    int64_t shape[MAX_AXES], sizes[MAX_AXES];
    int mode, transformation, rounding;
    bool antialias, excludes;
    double roi[2 * MAX_AXES];
} resizing;

static long double source_of(const resizing *how, int axis, int64_t index) {
    long double from = how->shape[axis], to = how->sizes[axis];
    long double start = how->roi[axis] * (from - 1), end = how->roi[how->rank + axis] * (from - 1);
    if (how->transformation == RESIZE_CROP) {
        return to > 1 ? start + index * (end - start) / (to - 1) : (start + end) / 2;
    }
    if (how->transformation == RESIZE_ALIGN_CORNERS) {
        return to > 1 ? index * (from - 1) / (to - 1) : 0;
    }
    if (how->transformation == RESIZE_ASYMMETRIC) {
        return index * from / to;
    }
    return to == 1 && how->transformation == RESIZE_PYTORCH_HALF_PIXEL ? 0
                                                                       : (index + 0.5L) * from / to - 0.5L;
}

// Resizes the axes from `axis` on, within the slice of `x` that has the number `slice`.
static long double plain_value(const resizing *how, const td_tensor *x, const int64_t *at, int axis,
                               int64_t slice) {
    if (axis == how->rank) {
        return number_at(x, (size_t)slice);
    }
    int64_t length = how->shape[axis];
    long double source = source_of(how, axis, at[axis]), sum = 0, total = 0;
    if (how->mode == RESIZE_NEAREST) {
        source = (long double[]){ceill(source - 0.5L), floorl(source + 0.5L), floorl(source),
                                 ceill(source)}[how->rounding];
    }
    bool widens = how->antialias && how->mode != RESIZE_NEAREST && how->sizes[axis] < length;
    long double width = widens ? (long double)length / how->sizes[axis] : 1;
    for (int64_t i = (int64_t)floorl(source - 2 * width); i < source + 2 * width; i++) {
        long double weight = (how->mode == RESIZE_CUBIC ? cubic_filter : linear_filter)((i - source) / width);
        int64_t inside = TD_MIN(TD_MAX(i, 0), length - 1);
        if (weight != 0 && (inside == i || !how->excludes || how->mode == RESIZE_NEAREST)) {
            sum += weight * plain_value(how, x, at, axis + 1, slice * length + inside);
            total += weight;
        }
    }
    return sum / total;
}

static td_values inputs_for(td_context *context, const resizing *how, td_tensor x) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "sizes", list_of(context, how->rank, how->sizes));
    add_tensor(context, &inputs, "roi",
               tensor_of(context, TD_FLOAT64, 1, (int64_t[]){2 * how->rank}, how->roi));
    add_word(context, &inputs, "mode", MODES[how->mode]);
    add_word(context, &inputs, "nearest_mode", ROUNDINGS[how->rounding]);
    add_word(context, &inputs, "coordinate_transformation_mode", TRANSFORMATIONS[how->transformation]);
    add_integer(context, &inputs, "antialias", how->antialias);
    add_integer(context, &inputs, "exclude_outside", how->excludes);
    add_integer(context, &inputs, "extrapolation_value", 1);
    return inputs;
}

static void check(test_random *random, td_dtype dtype, const resizing *how) {
    td_context *context = random_context(random);
    td_tensor x = finite_numbers(context, random, dtype, how->rank, how->shape);
    td_values inputs = inputs_for(context, how, x);
    td_tensor y = result_in_both_builds(context, "resize", &inputs);
    assert_int_equal(y.dtype, dtype);
    assert_string_equal(td_tensor_shape_text(&y).text, td_list_text(how->rank, how->sizes).text);
    for (size_t at = 0; at < y.count; at += 1 + y.count / 2999) {
        int64_t place[MAX_AXES] = {0};
        coordinates_of(&y, at, place);
        bool is_outside = false;
        for (int axis = 0; how->transformation == RESIZE_CROP && axis < how->rank; axis++) {
            long double source = source_of(how, axis, place[axis]);
            is_outside |= source < 0 || source > how->shape[axis] - 1;
        }
        assert_interpolated(&y, at, is_outside ? 1 : plain_value(how, &x, place, 0, 0));
    }
    test_context_free(context);
}

static resizing random_resizing(test_random *random) {
    resizing how = {.rank = (int)random_between(random, 0, MAX_AXES),
                    .mode = (int)random_between(random, 0, 2),
                    .transformation = (int)random_between(random, 0, 5),
                    .rounding = (int)random_between(random, 0, 3),
                    .antialias = random_bits(random) % 2,
                    .excludes = random_bits(random) % 2};
    int64_t longest = (int64_t[]){1, 70, 24, 8, 4, 3}[how.rank];
    for (int axis = 0; axis < how.rank; axis++) {
        bool stays = random_bits(random) % 3 == 0;
        how.shape[axis] = random_between(random, 1, longest);
        how.sizes[axis] =
            stays ? how.shape[axis] : random_between(random, random_bits(random) % 9 != 0, longest);
        how.roi[axis] = stays ? 0 : (double)random_between(random, -2, 10) / 8;
        how.roi[how.rank + axis] = stays ? 1 : (double)random_between(random, -2, 10) / 8;
    }
    return how;
}

static void matches_a_plain_loop(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 900; round++) {
        resizing how = random_resizing(&random);
        check(&random, random_dtype(&random, round % 2 ? TD_FLOATS : TD_NUMERIC), &how);
    }
}

static void splits_large_planes_into_strips_and_pieces(void **state) {
    (void)state;
    test_random random = {2};
    check(&random, TD_FLOAT32, &(resizing){3, {3, 20, 900}, {3, 53, 4200}, .mode = RESIZE_LINEAR});
    check(&random, TD_FLOAT64, &(resizing){3, {40, 500, 3}, {90, 801, 3}, .mode = RESIZE_CUBIC});
    check(&random, TD_UINT8, &(resizing){2, {300, 4500}, {7, 9}, .mode = RESIZE_CUBIC, .antialias = true});
}

static void a_tile_has_the_bits_of_the_whole_plane(void **state) {
    test_random random = {3};
    resizing how = {2, {9, 11}, {31, 40}, .mode = RESIZE_LINEAR};
    td_tensor x = finite_numbers(*state, &random, TD_FLOAT32, 2, how.shape);
    td_values inputs = inputs_for(*state, &how, x);
    const float *whole = result_in_both_builds(*state, "resize", &inputs).data;
    resize_plan plan = {
        .mode = RESIZE_LINEAR,
        .rank = 2,
        .axes = {{9, 31, 31, 9, .end = 1, .inside = 31}, {11, 40, 40, 11, .end = 1, .inside = 40}}};
    resize_pass pass = {*state, TD_FLOAT32, .height = 9, .width = 11};
    assert_true(td_resize_weights(*state, &plan, 0, 1, TD_FLOAT32, &pass.rows));
    assert_true(td_resize_weights(*state, &plan, 1, 1, TD_FLOAT32, &pass.columns));
    float tile[6][20];
    td_resize_tile(&pass, x.data, (resize_tile){13, 6, 5, 19}, tile, 20);
    for (size_t row = 0; row < 6; row++) {
        assert_memory_equal(tile[row], whole + (13 + row) * 40 + 5, 19 * sizeof(float));
    }
}

static void any_bits_give_the_same_result_in_both_builds(void **state) {
    test_random random = {4};
    for (int round = 0; round < 200; round++) {
        resizing how = random_resizing(&random);
        td_tensor x = random_tensor(*state, &random, random_dtype(&random, TD_FLOATS), how.rank, how.shape);
        td_values inputs = inputs_for(*state, &how, x);
        assert_int_equal(result_in_both_builds(*state, "resize", &inputs).dtype, x.dtype);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_a_plain_loop),
        cmocka_unit_test(splits_large_planes_into_strips_and_pieces),
        context_test(a_tile_has_the_bits_of_the_whole_plane),
        context_test(any_bits_give_the_same_result_in_both_builds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
