// resize_image and letterbox against plain loops over whole images.
#include "ops/image/codec/decoder.h"
#include "tests/unit/support/image_files.h"
#include "tests/unit/support/numbers.h"

#include <png.h>
#include <zlib.h>

enum { NEAREST, BILINEAR, BICUBIC, LANCZOS, FILTER_COUNT };
static const char *const filter_names[] = {"nearest", "bilinear", "bicubic", "lanczos"};

typedef struct {
    int filter;
    bool like_opencv;
    int64_t size[2];
    // 0 for none.
    int64_t crop[2];
} request;

// Samples as [H,W,C].
typedef struct {
    int64_t sides[2], channels;
    double *samples;
} plain_image;

static plain_image plain_new(td_context *context, int64_t height, int64_t width, int64_t channels) {
    double *samples = td_allocate_zeroed(context, (size_t)(height * width * channels), sizeof *samples);
    assert_non_null(samples);
    return (plain_image){{height, width}, channels, samples};
}

static plain_image plain_of(td_context *context, const td_tensor *x) {
    plain_image image = plain_new(context, x->shape[0], x->shape[1], x->shape[2]);
    for (size_t i = 0; i < x->count; i++) {
        image.samples[i] = ((const uint8_t *)x->data)[i];
    }
    return image;
}

// Sample number `other` of the row or column `at`.
static double *sample_at(const plain_image *image, int axis, int64_t at, int64_t other) {
    int64_t channels = image->channels, row = image->sides[1] * channels;
    return image->samples +
           (axis == 0 ? at * row + other : other / channels * row + at * channels + other % channels);
}

static double to_byte(double value) {
    return fmin(fmax(floor(value + 0.5), 0), 255);
}

static double radius_of(const request *given) {
    return given->filter + (given->filter == LANCZOS && given->like_opencv);
}

static double filter_value(const request *given, double x) {
    double a = given->like_opencv ? -0.75 : -0.5, radius = radius_of(given);
    if (x == 0 || x >= radius) {
        return x == 0;
    }
    if (given->filter == LANCZOS) {
        return radius * sin(M_PI * x) * sin(M_PI * x / radius) / pow(M_PI * x, 2);
    }
    if (given->filter == BICUBIC) {
        return x < 1 ? (a + 2) * pow(x, 3) - (a + 3) * x * x + 1 : a * (x - 1) * (x - 2) * (x - 2);
    }
    return 1 - x;
}

// The weight of each of `size` inputs in one output.
static void plain_weights(const request *given, int64_t size, int64_t resized, int64_t output,
                          double *weights) {
    double scale = (double)size / (double)resized, total = 0;
    memset(weights, 0, (size_t)size * sizeof *weights);
    if (given->filter == NEAREST) {
        double place = scale / 2;
        for (int64_t i = 0; i < output; i++) {
            place += scale;
        }
        weights[(size_t)(given->like_opencv ? (double)output * (1 / ((double)resized / (double)size))
                                            : place)] = 1;
        return;
    }
    double centre = ((double)output + 0.5) * scale, stretch = given->like_opencv ? 1 : fmax(scale, 1);
    int64_t beyond = given->like_opencv ? 4 : 0;
    for (int64_t i = -beyond; i < size + beyond; i++) {
        double value = filter_value(given, fabs((double)i + 0.5 - centre) / stretch);
        weights[TD_MIN(TD_MAX(i, 0), size - 1)] += value;
        total += value;
    }
    double unit = given->like_opencv ? 0x1p11 : 0x1p22;
    for (int64_t i = 0; i < size; i++) {
        weights[i] = round(weights[i] / total * unit) / unit;
    }
}

static plain_image plain_pass(td_context *context, const request *given, plain_image from, int axis) {
    int64_t size = from.sides[axis], others = from.sides[!axis] * from.channels;
    plain_image to = plain_new(context, axis == 0 ? given->size[0] : from.sides[0],
                               axis == 1 ? given->size[1] : from.sides[1], from.channels);
    double *weights = plain_new(context, size, 1, 1).samples;
    for (int64_t output = 0; output < to.sides[axis]; output++) {
        plain_weights(given, size, to.sides[axis], output, weights);
        for (int64_t i = 0; i < size; i++) {
            for (int64_t other = 0; weights[i] != 0 && other < others; other++) {
                *sample_at(&to, axis, output, other) += weights[i] * *sample_at(&from, axis, i, other);
            }
        }
    }
    for (int64_t i = 0; !given->like_opencv && i < to.sides[axis] * others; i++) {
        to.samples[i] = to_byte(to.samples[i]);
    }
    return to;
}

static plain_image plain_resize(td_context *context, const request *given, const td_tensor *x) {
    int first = x->shape[0] > 100 * x->shape[1] && given->size[0] < x->shape[0] ? 0 : 1;
    return plain_pass(context, given, plain_pass(context, given, plain_of(context, x), first), !first);
}

// `y` must show the image with its corner at (top, left), and `fill` around it.
static void assert_shows(const td_tensor *y, const plain_image *image, const int64_t *corner, double fill,
                         double tolerance) {
    assert_int_equal(y->shape[2], image->channels);
    for (int64_t i = 0; i < (int64_t)y->count; i++) {
        int64_t pixel = i / image->channels;
        int64_t row = pixel / y->shape[1] - corner[0], column = pixel % y->shape[1] - corner[1];
        bool inside = row >= 0 && row < image->sides[0] && column >= 0 && column < image->sides[1];
        double expected =
            inside ? to_byte(*sample_at(image, 0, row, column * image->channels + i % image->channels))
                   : fill;
        int actual = ((const uint8_t *)y->data)[i];
        if (fabs(actual - expected) > (inside ? tolerance : 0)) {
            fail_msg("%s has %d at %s, not %g", td_tensor_shape_text(y).text, actual,
                     td_position_text(y, (size_t)i).text, expected);
        }
    }
}

static td_values inputs_of(td_context *context, const request *given, td_tensor x) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "size", list_of(context, 2, given->size));
    add_word(context, &inputs, "filter", filter_names[given->filter]);
    add_word(context, &inputs, "like", given->like_opencv ? "opencv" : "pillow");
    if (given->crop[0]) {
        add_tensor(context, &inputs, "crop", list_of(context, 2, given->crop));
    }
    return inputs;
}

static td_tensor resized(td_context *context, const request *given, td_tensor x) {
    td_values inputs = inputs_of(context, given, x);
    return result_in_both_builds(context, "resize_image", &inputs);
}

static int64_t random_side(test_random *random, int64_t most) {
    return random_between(random, 1, random_bits(random) % 4 ? most : 3);
}

static request random_request(test_random *random, int round, int64_t most) {
    request given = {round % FILTER_COUNT, round / FILTER_COUNT % 2, {0}, {0}};
    bool crops = random_bits(random) % 2;
    for (int side = 0; side < 2; side++) {
        given.size[side] = random_side(random, most);
        given.crop[side] = crops ? random_side(random, most) : 0;
    }
    return given;
}

// Black and white noise makes the filters overshoot most.
static td_tensor random_pixels(td_context *context, test_random *random, int rank, const int64_t *shape) {
    td_tensor x = random_tensor(context, random, TD_UINT8, rank, shape);
    uint8_t *samples = x.data;
    for (size_t i = random_bits(random) % 3 ? x.count : 0; i < x.count; i++) {
        samples[i] = samples[i] % 2 * UINT8_MAX;
    }
    return x;
}

static void check(test_random *random, const request *given, const int64_t *shape) {
    td_context *context = random_context(random);
    td_tensor x = random_pixels(context, random, 3, shape), y = resized(context, given, x);
    int64_t corner[2];
    for (int side = 0; side < 2; side++) {
        assert_int_equal(y.shape[side], given->crop[0] ? given->crop[side] : given->size[side]);
        double half = (double)(y.shape[side] - given->size[side]) / 2;
        corner[side] = (int64_t)(half > 0 ? floor(half) : rint(half));
    }
    plain_image expected = plain_resize(context, given, &x);
    assert_shows(&y, &expected, corner, 0, given->like_opencv && given->filter != NEAREST);
    test_context_free(context);
}

static void matches_plain_loops(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 600; round++) {
        request given = random_request(&random, round, 70);
        int64_t height = random_side(&random, 90), width = random_side(&random, 90);
        check(&random, &given, (int64_t[]){height, width, random_between(&random, 1, 4)});
    }
}

static void joins_bands_and_strips(void **state) {
    (void)state;
    test_random random = {2};
    for (int round = 0; round < 2 * FILTER_COUNT; round++) {
        request given = {round % FILTER_COUNT, round / FILTER_COUNT, {150 + round, 301}, {0}};
        check(&random, &given, (int64_t[]){420, 1024 + round, 3});
    }
    check(&random, &(request){BICUBIC, false, {700, 900}, {0}}, (int64_t[]){100, 30, 4});
}

static void shrinks_the_height_of_a_tall_image_first(void **state) {
    (void)state;
    test_random random = {3};
    for (int64_t height = 300; height <= 301; height++) {
        check(&random, &(request){BICUBIC, false, {70, 8}, {0}}, (int64_t[]){height, 3, 3});
        check(&random, &(request){BICUBIC, false, {310, 8}, {0}}, (int64_t[]){height, 3, 3});
    }
    check(&random, &(request){LANCZOS, false, {2, 5}, {0}}, (int64_t[]){60000, 1, 1});
    check(&random, &(request){LANCZOS, false, {5, 2}, {0}}, (int64_t[]){1, 60000, 1});
}

static td_tensor image_of(td_context *context, const td_tensor *batch, int64_t index) {
    size_t offset = batch->count / (size_t)batch->shape[0] * (size_t)index;
    return tensor_of(context, TD_UINT8, 3, batch->shape + 1, (const uint8_t *)batch->data + offset);
}

static void resizes_each_image_of_a_batch(void **state) {
    td_context *context = *state;
    test_random random = {4};
    for (int round = 0; round < 16; round++) {
        request given = random_request(&random, round, 40);
        td_tensor x = random_pixels(context, &random, 4, (int64_t[]){1 + round % 5, 37, 21, 1 + round % 3});
        td_tensor y = resized(context, &given, x);
        assert_int_equal(y.shape[0], x.shape[0]);
        for (int64_t i = 0; i < x.shape[0]; i++) {
            td_tensor actual = image_of(context, &y, i),
                      expected = resized(context, &given, image_of(context, &x, i));
            assert_tensors_equal(&actual, &expected);
        }
    }
}

static td_tensor string_of(td_context *context, td_string bytes) {
    td_tensor file;
    td_string *string = td_strings_new(context, 0, NULL, &file);
    assert_non_null(string);
    *string = bytes;
    return file;
}

// A PNG file of RGB pixels, with an eXIf chunk after its header.
static td_tensor turned_file(td_context *context, const td_tensor *pixels, uint8_t orientation) {
    const size_t header_size = 33;
    uint8_t chunk[38] = "\0\0\0\x1a"
                        "eXIfMM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01";
    chunk[27] = orientation;
    png_save_uint_32(chunk + 34, (png_uint_32)crc32(0, chunk + 4, 30));
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)pixels->shape[1],
                       .height = (png_uint_32)pixels->shape[0],
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    size_t size = 2 * pixels->count + 1024;
    char *bytes = td_allocate(context, size + sizeof chunk, 1);
    assert_non_null(bytes);
    assert_true(png_image_write_to_memory(&image, bytes + sizeof chunk, &size, 0, pixels->data, 0, NULL));
    memmove(bytes, bytes + sizeof chunk, header_size);
    memcpy(bytes + header_size, chunk, sizeof chunk);
    return string_of(context, (td_string){bytes, size + sizeof chunk});
}

static void check_file(test_random *random, const request *given, const int64_t *shape, int orientation) {
    td_context *context = random_context(random);
    td_tensor stored = random_pixels(context, random, 3, shape);
    td_tensor file = turned_file(context, &stored, (uint8_t)orientation);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", file);
    td_tensor upright = call_op(context, "decode_image", &inputs).items[0].tensor;
    assert_int_equal(upright.shape[0], shape[orientation > 4]);
    td_tensor actual = resized(context, given, file), expected = resized(context, given, upright);
    assert_tensors_equal(&actual, &expected);
    test_context_free(context);
}

static void a_turned_file_gives_what_its_pixels_give(void **state) {
    (void)state;
    test_random random = {5};
    for (int round = 0; round < 384; round++) {
        request given = random_request(&random, round, 80);
        int64_t height = random_side(&random, 200), width = random_side(&random, 70);
        check_file(&random, &given, (int64_t[]){height, width, 3}, 1 + round / 8 % 8);
    }
    for (int orientation = 1; orientation <= 8; orientation++) {
        request given = {BICUBIC, false, {70, 50}, {0}};
        check_file(&random, &given, (int64_t[]){400, 3, 3}, orientation);
        check_file(&random, &given, (int64_t[]){3, 400, 3}, orientation);
    }
}

static bool run_forwards(td_context *context, size_t pieces, td_piece_fn *run, void *argument) {
    (void)context;
    run(argument, 0, pieces);
    return true;
}

// The task for a file's lower part then claims it, as it does on an idle core.
static bool run_backwards(td_context *context, size_t pieces, td_piece_fn *run, void *argument) {
    (void)context;
    while (pieces-- > 0) {
        run(argument, pieces, pieces + 1);
    }
    return true;
}

static void a_large_jpeg_is_the_same_from_one_decoder_or_two(void **state) {
    td_context *context = *state;
    const td_host *usual = context->host;
    td_host host = *usual;
    context->host = &host;
    test_random random = {11};
    for (int round = 0; round < 16; round++) {
        image_kind kind = {
            TD_JPEG, 3, 2, 1 + round % 2, .has_restarts = round % 3 == 0, .orientation = 1 + round / 2};
        td_string bytes = image_sample_of(context, kind, 600 + (size_t)round, 560).file;
        request given = {round % FILTER_COUNT, round % 5 == 4, {random_between(&random, 20, 700), 90}, {0}};
        td_values decoding = {0}, inputs = inputs_of(context, &given, string_of(context, bytes));
        add_tensor(context, &decoding, "x", string_of(context, bytes));
        td_tensor expected =
            resized(context, &given, call_op(context, "decode_image", &decoding).items[0].tensor);
        for (int shares = 0; shares < 2; shares++) {
            host.parallel = shares ? run_backwards : run_forwards;
            td_tensor actual = call_op(context, "resize_image", &inputs).items[0].tensor;
            assert_tensors_equal(&actual, &expected);
        }
        memcpy((char *)bytes.data + bytes.size * (round % 2 ? 10 : 99) / 100, "\xff\xd9", 2);
        assert_op_fails(context, "resize_image", &inputs, TD_MALFORMED_BODY, "damaged");
    }
    context->host = usual;
}

static void a_file_is_never_whole_in_memory(void **state) {
    td_context *context = *state;
    test_random random = {6};
    td_tensor stored = random_pixels(context, &random, 3, (int64_t[]){2000, 500, 3});
    for (uint8_t orientation = 1; orientation <= 6; orientation += 5) {
        td_tensor file = turned_file(context, &stored, orientation);
        td_values inputs = inputs_of(context, &(request){BILINEAR, false, {150, 150}, {0}}, file);
        test_host *host = test_host_of(context);
        size_t before = host->peak = host->used;
        (void)call_op(context, "resize_image", &inputs);
        assert_in_range(host->peak - before, 1, stored.count / 4);
    }
}

static bool keep_rows(td_context *context, void *argument, const image_rows *rows) {
    (void)context;
    const td_tensor *image = argument;
    size_t size = (size_t)image->shape[1] * 3;
    for (size_t i = 0; i < rows->count; i++) {
        memcpy((uint8_t *)image->data + (rows->first + i) * size, rows->pixels + i * rows->stride, size);
    }
    return true;
}

static td_tensor reduced_pixels(td_context *context, td_string file, size_t reduction) {
    image_header header;
    assert_true(image_read_header(context, file, &header));
    image_window all = {0, 0, td_piece_count(header.height, reduction),
                        td_piece_count(header.width, reduction)};
    td_tensor image;
    assert_true(
        td_tensor_new(context, TD_UINT8, 3, (int64_t[]){(int64_t)all.height, (int64_t)all.width, 3}, &image));
    image_request whole = {.mode = IMAGE_RGB, .reduction = reduction, .window = all};
    assert_true(image_decode_rows(context, &header, &whole, keep_rows, &image));
    return image;
}

static void a_draft_is_never_smaller_than_the_result(void **state) {
    static const struct {
        int64_t height, width;
        size_t reduction;
    } cases[] = {{1, 1, 8},  {12, 20, 8}, {13, 20, 4}, {12, 21, 4},
                 {26, 5, 2}, {50, 81, 2}, {50, 82, 1}, {200, 9, 1}};
    td_context *context = *state;
    test_random random = {9};
    td_tensor stored = random_pixels(context, &random, 3, (int64_t[]){101, 163, 3}), jpeg;
    assert_true(td_image_encode(context, TD_JPEG, &stored, &jpeg));
    td_string file = {jpeg.data, jpeg.count};
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        request given = {BILINEAR, false, {cases[i].height, cases[i].width}, {9, 9}};
        td_values inputs = inputs_of(context, &given, string_of(context, file));
        add_tensor(context, &inputs, "draft", tensor_of(context, TD_BOOL, 0, NULL, &(bool){true}));
        td_tensor actual = result_in_both_builds(context, "resize_image", &inputs);
        td_tensor expected = resized(context, &given, reduced_pixels(context, file, cases[i].reduction));
        assert_tensors_equal(&actual, &expected);
    }
}

static void check_letterbox(td_context *context, td_tensor x, const int64_t *frame, int64_t fill) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    add_tensor(context, &inputs, "size", list_of(context, 2, frame));
    add_tensor(context, &inputs, "fill", integer_of(context, fill));
    td_values results = call_op(context, "letterbox", &inputs);
    td_tensor y = result_named(&results, "y"), size = result_named(&results, "image_size");
    td_tensor expected_size = list_of(context, 2, x.shape);
    assert_tensors_equal(&size, &expected_size);
    request given = {BILINEAR, true, {0}, {0}};
    double scale = fmin((double)frame[0] / (double)x.shape[0], (double)frame[1] / (double)x.shape[1]);
    int64_t corner[2];
    for (int side = 0; side < 2; side++) {
        assert_int_equal(y.shape[side], frame[side]);
        given.size[side] = TD_MAX(llrint((double)x.shape[side] * scale), 1);
        corner[side] = llrint((double)(frame[side] - given.size[side]) / 2 - 0.1);
    }
    plain_image expected = plain_resize(context, &given, &x);
    assert_shows(&y, &expected, corner, (double)fill, 1);
}

static void letterbox_scales_and_pads(void **state) {
    (void)state;
    test_random random = {7};
    for (int round = 0; round < 150; round++) {
        td_context *context = random_context(&random);
        int64_t height = random_side(&random, 90), width = random_side(&random, 90);
        td_tensor x = random_pixels(context, &random, 3, (int64_t[]){height, width, 1 + round % 4});
        check_letterbox(context, x, random_request(&random, 0, 70).size, round);
        test_context_free(context);
    }
}

static void letterbox_puts_an_odd_row_below(void **state) {
    td_context *context = *state;
    td_tensor x;
    assert_true(td_tensor_new(context, TD_UINT8, 2, (int64_t[]){301, 1000}, &x));
    memset(x.data, 7, x.count);
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", x);
    td_tensor y = call_op(context, "letterbox", &inputs).items[0].tensor;
    assert_string_equal(td_tensor_shape_text(&y).text, "[640,640]");
    for (size_t i = 0; i < y.count; i++) {
        assert_int_equal(((const uint8_t *)y.data)[i], i / 640 >= 223 && i / 640 < 223 + 193 ? 7 : 114);
    }
}

static void files_of_a_batch_must_come_out_the_same_size(void **state) {
    td_context *context = *state;
    test_random random = {10};
    td_tensor stored = random_pixels(context, &random, 3, (int64_t[]){4, 6, 3}), files;
    td_string *strings = td_strings_new(context, 1, (int64_t[]){2}, &files);
    assert_non_null(strings);
    for (int i = 0; i < 2; i++) {
        td_tensor file = turned_file(context, &stored, i ? 6 : 1);
        strings[i] = td_string_at(&file, 0);
    }
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", files);
    add_tensor(context, &inputs, "size", integer_of(context, 2));
    assert_op_fails(context, "resize_image", &inputs, TD_INVALID_ARGUMENT,
                    "image 1 comes out as [3,2] and image 0 as [2,3]");
    td_tensor sizes = call_op(context, "letterbox", &inputs).items[1].tensor;
    td_tensor expected = tensor_of(context, TD_INT64, 2, (int64_t[]){2, 2}, (int64_t[]){4, 6, 6, 4});
    assert_tensors_equal(&sizes, &expected);
    add_tensor(context, &inputs, "crop", integer_of(context, 2));
    td_tensor y = call_op(context, "resize_image", &inputs).items[0].tensor;
    assert_string_equal(td_tensor_shape_text(&y).text, "[2,2,2,3]");
}

static void assert_fails_cleanly(td_context *context, const request *given, td_tensor x) {
    td_values inputs = inputs_of(context, given, x);
    test_host *host = test_host_of(context);
    size_t before = host->allocations;
    (void)call_op(context, "resize_image", &inputs);
    for (size_t left = host->allocations - before; left > 0; left--) {
        host->fail_at = host->allocations + left;
        assert_op_fails(context, "resize_image", &inputs, TD_OVERLOADED, "");
    }
    context->cancel = TD_OVERLOADED;
    assert_op_fails(context, "resize_image", &inputs, TD_OVERLOADED, "cancelled");
    context->cancel = TD_OK;
}

static void fails_cleanly_when_cancelled_or_out_of_memory(void **state) {
    td_context *context = *state;
    test_random random = {8};
    td_tensor x = random_pixels(context, &random, 3, (int64_t[]){40, 50, 3});
    for (int round = 0; round < 2 * FILTER_COUNT; round++) {
        request given = random_request(&random, round, 30);
        assert_fails_cleanly(context, &given, x);
        assert_fails_cleanly(context, &given, turned_file(context, &x, 1));
        assert_fails_cleanly(context, &given, turned_file(context, &x, 6));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_plain_loops),
        cmocka_unit_test(joins_bands_and_strips),
        cmocka_unit_test(shrinks_the_height_of_a_tall_image_first),
        context_test(resizes_each_image_of_a_batch),
        cmocka_unit_test(a_turned_file_gives_what_its_pixels_give),
        context_test(a_large_jpeg_is_the_same_from_one_decoder_or_two),
        context_test(a_file_is_never_whole_in_memory),
        context_test(a_draft_is_never_smaller_than_the_result),
        cmocka_unit_test(letterbox_scales_and_pads),
        context_test(letterbox_puts_an_odd_row_below),
        context_test(files_of_a_batch_must_come_out_the_same_size),
        context_test(fails_cleanly_when_cancelled_or_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
