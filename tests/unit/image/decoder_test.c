#include "ops/image/codec/webp_library.h"
#include "ops/image/upright.h"
#include "tests/unit/support/image_files.h"
#include "tests/unit/support/support.h"

#include <webp/decode.h>

typedef struct {
    uint8_t *pixels;
    size_t row_size, rows;
    bool cancels;
} collector;

static bool collect(td_context *context, void *argument, const image_rows *rows) {
    collector *all = argument;
    assert_int_equal(rows->first, all->rows);
    for (size_t y = 0; all->pixels && y < rows->count; y++) {
        memcpy(all->pixels + (rows->first + y) * all->row_size, rows->pixels + y * rows->stride,
               all->row_size);
    }
    all->rows += rows->count;
    if (all->cancels) {
        context->cancel = TD_DEADLINE_EXCEEDED;
    }
    return true;
}

static image_header header_of(td_context *context, td_string file) {
    image_header header;
    assert_true(image_read_header(context, file, &header));
    return header;
}

static image_request whole(const image_header *header, image_mode mode, size_t reduction) {
    image_window all = {0, 0, td_piece_count(header->height, reduction),
                        td_piece_count(header->width, reduction)};
    return (image_request){.mode = mode, .reduction = reduction, .window = all};
}

static collector decoded(td_context *context, const image_header *header, image_request request) {
    collector all = {.row_size = request.window.width * image_pixel_size(header, request.mode)};
    all.pixels = td_allocate(context, request.window.height, all.row_size);
    if (!image_decode_rows(context, header, &request, collect, &all)) {
        fail_msg("%s", context->error.message);
    }
    assert_int_equal(all.rows, request.window.height);
    return all;
}

static bool decodes_first_pixel(td_context *context, td_string file) {
    image_header header;
    image_request request = {.mode = IMAGE_GRAY, .reduction = 1, .window = {0, 0, 1, 1}};
    return image_read_header(context, file, &header) &&
           image_decode_rows(context, &header, &request, collect, &(collector){0});
}

static void lossless_files_give_what_was_written(void **state) {
    for (const image_kind *kind = image_kinds; kind < image_kinds + image_kind_count; kind++) {
        if (kind->format != TD_JPEG && !kind->is_lossy) {
            image_sample sample = image_sample_of(*state, *kind, 37, 21);
            image_header header = header_of(*state, sample.file);
            assert_int_equal(header.stored_channels, kind->channels);
            assert_memory_equal(decoded(*state, &header, whole(&header, IMAGE_STORED, 1)).pixels,
                                sample.pixels, (size_t)kind->channels * 37 * 21);
        }
    }
}

static size_t random_below(test_random *random, size_t end) {
    return (size_t)random_between(random, 0, (int64_t)end - 1);
}

// Half of the spans are of one or two pixels, and many touch the far edge.
static void random_span(test_random *random, size_t size, size_t *start, size_t *length) {
    *length = 1 + random_below(random, random_below(random, 2) ? size : TD_MIN(size, 2));
    *start = random_below(random, 5) ? random_below(random, size - *length + 1) : size - *length;
}

static void check_windows(td_context *context, test_random *random, size_t kind, size_t reduction) {
    td_string file = image_sample_of(context, image_kinds[kind], 1 + random_below(random, 150),
                                     1 + random_below(random, 150))
                         .file;
    image_header header = header_of(context, file);
    image_request request = whole(&header, (image_mode)random_below(random, IMAGE_STORED + 1), reduction);
    image_window size = request.window, *part = &request.window;
    collector all = decoded(context, &header, request);
    for (int round = 0; round < 25; round++) {
        random_span(random, size.height, &part->top, &part->height);
        random_span(random, size.width, &part->left, &part->width);
        collector some = decoded(context, &header, request);
        const uint8_t *corner =
            all.pixels + part->top * all.row_size + part->left * (all.row_size / size.width);
        for (size_t y = 0; y < part->height; y++) {
            if (memcmp(some.pixels + y * some.row_size, corner + y * all.row_size, some.row_size) != 0) {
                fail_msg("kind %zu, %zux%zu by %zu: row %zu of %zux%zu at %zu,%zu differs", kind,
                         header.height, header.width, reduction, y, part->height, part->width, part->top,
                         part->left);
            }
        }
    }
}

static void a_window_holds_the_pixels_of_the_whole(void **state) {
    test_random random = {14};
    for (size_t kind = 0; kind < image_kind_count; kind++) {
        for (size_t round = 0; round < (image_kinds[kind].format == TD_JPEG ? 12 : 3); round++) {
            check_windows(*state, &random, kind, image_kinds[kind].format == TD_JPEG ? 1U << round % 4 : 1);
            td_scope_discard(*state, 0);
        }
    }
}

// The place in the stored image of the upright pixel, as EXIF defines each orientation.
static size_t stored_place(int orientation, size_t y, size_t x, size_t height, size_t width) {
    size_t rows[] = {y, y, height - 1 - y, height - 1 - y, x, height - 1 - x, height - 1 - x, x};
    size_t columns[] = {x, width - 1 - x, width - 1 - x, x, y, y, width - 1 - y, width - 1 - y};
    return rows[orientation - 1] * width + columns[orientation - 1];
}

static void every_orientation_comes_upright(void **state) {
    test_random random = {6};
    for (int round = 0; round < 8 * 4 * 4; round++) {
        image_kind kind = {TD_PNG, 1 + round / 8 % 4, .orientation = 1 + round % 8};
        size_t height = 1 + random_below(&random, 40), width = 1 + random_below(&random, 20);
        size_t size = (size_t)kind.channels, new_width = kind.orientation < 5 ? width : height;
        image_sample sample = image_sample_of(*state, kind, height, width);
        image_header header = header_of(*state, sample.file);
        uint8_t *upright = td_allocate(*state, height * width, size);
        assert_true(upright_decode(*state, &header, IMAGE_STORED, NULL, upright));
        assert_int_equal(upright_width(&header), new_width);
        for (size_t i = 0; i < height * width; i++) {
            size_t place = stored_place(kind.orientation, i / new_width, i % new_width, height, width);
            assert_memory_equal(upright + i * size, sample.pixels + place * size, size);
        }
    }
}

static void an_orientation_may_have_any_integer_type(void **state) {
    static const char entries[][13] = {"\1\22\0\3\0\0\0\1\0\6\0\0", "\1\22\0\4\0\0\0\1\0\0\0\6",
                                       "\1\22\0\10\0\0\0\1\0\6\0\0", "\1\22\0\11\0\0\0\1\0\0\0\6"};
    for (size_t i = 0; i < TD_COUNT(entries); i++) {
        td_string file = image_sample_of(*state, (image_kind){TD_JPEG, 1, .orientation = 1}, 2, 3).file;
        memcpy(memmem(file.data, file.size, entries[0], 8), entries[i], 12);
        assert_true(header_of(*state, file).turn.transposes);
    }
}

// The chunk holds two zeros, goes after the first one, and has a checksum of 0.
static td_string png_with_bad_chunk(td_context *context, const char *type) {
    enum { PLACE = 33, SIZE = 14 };
    td_string clean = image_sample_of(context, (image_kind){TD_PNG, .channels = 1}, 2, 3).file;
    char *file = td_allocate_zeroed(context, clean.size + SIZE, 1);
    memcpy(file, clean.data, PLACE);
    file[PLACE + 3] = 2;
    memcpy(file + PLACE + 4, type, 4);
    memcpy(file + PLACE + SIZE, clean.data + PLACE, clean.size - PLACE);
    return (td_string){file, clean.size + SIZE};
}

static void a_checksum_matters_only_where_pixels_depend_on_it(void **state) {
    assert_true(decodes_first_pixel(*state, png_with_bad_chunk(*state, "tEXt")));
    assert_true(decodes_first_pixel(*state, png_with_bad_chunk(*state, "iCCP")));
    assert_false(decodes_first_pixel(*state, png_with_bad_chunk(*state, "tRNS")));
    assert_error(*state, TD_MALFORMED_BODY, "tRNS: CRC error");
    assert_false(decodes_first_pixel(*state, png_with_bad_chunk(*state, "eXIf")));
    assert_error(*state, TD_MALFORMED_BODY, "eXIf: CRC error");
}

static void every_prefix_is_cut_off(void **state) {
    for (size_t kind = 0; kind < image_kind_count; kind++) {
        td_string file = image_sample_of(*state, image_kinds[kind], 9, 9).file;
        while (--file.size >= 12) {
            assert_false(image_read_header(*state, file, &(image_header){0}));
            assert_error(*state, TD_MALFORMED_BODY, "cut off");
        }
    }
}

// Arithmetic codes are left out, since zeros rightly follow their end.
static void damage_below_the_window_is_found(void **state) {
    for (const image_kind *kind = image_kinds; kind < image_kinds + image_kind_count; kind++) {
        td_string file = image_sample_of(*state, *kind, 99, 40).file;
        char *end = (char *)file.data + file.size;
        if (kind->format == TD_PNG) {
            end[-30] ^= 1;
        } else if (kind->format == TD_JPEG && !kind->is_arithmetic) {
            memmove(end - 30, end - 2, 2);
        } else {
            continue;
        }
        assert_false(decodes_first_pixel(*state, file));
        assert_error(*state, TD_MALFORMED_BODY, "damaged");
    }
}

static void every_allocation_may_fail(void **state) {
    td_context *context = test_context_new(false, 1);
    test_host *host = test_host_of(context);
    for (size_t kind = 0; kind < image_kind_count; kind++) {
        td_string file = image_sample_of(*state, image_kinds[kind], 20, 20).file;
        host->allocations = host->fail_at = 0;
        assert_true(decodes_first_pixel(context, file));
        for (host->fail_at = host->allocations; host->fail_at > 0; host->fail_at--) {
            host->allocations = 0;
            assert_false(decodes_first_pixel(context, file));
            assert_error(context, TD_OVERLOADED, "allocation");
            assert_int_equal(host->used, 0);
        }
    }
    test_context_free(context);
}

static size_t peak_of(td_context *maker, image_kind kind, size_t height) {
    td_context *context = test_context_new(false, 1);
    assert_true(decodes_first_pixel(context, image_sample_of(maker, kind, height, 64).file));
    size_t peak = test_host_of(context)->peak;
    test_context_free(context);
    return peak;
}

static void only_what_a_format_must_hold_is_charged(void **state) {
    static const struct {
        image_kind kind;
        size_t bytes_a_pixel;
    } cases[] = {
        {{TD_JPEG, .channels = 3}, 0},
        {{TD_PNG, .channels = 3}, 0},
        {{TD_JPEG, 3, .is_progressive = true}, 6},
        {{TD_PNG, 3, .is_progressive = true}, 3},
        {{TD_WEBP, 3, .is_lossy = true}, 3},
        {{TD_WEBP, .channels = 3}, 3 + 4},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        size_t growth = peak_of(*state, cases[i].kind, 1200) - peak_of(*state, cases[i].kind, 200);
        assert_int_equal((growth + 32000) / 64000, cases[i].bytes_a_pixel);
    }
}

static void a_deadline_stops_the_rows(void **state) {
    td_context *context = *state;
    for (size_t kind = 0; kind < image_kind_count; kind++) {
        image_header header = header_of(context, image_sample_of(context, image_kinds[kind], 99, 9).file);
        image_request request = whole(&header, IMAGE_RGB, 1);
        collector all = {.cancels = true};
        assert_false(image_decode_rows(context, &header, &request, collect, &all));
        assert_error(context, TD_DEADLINE_EXCEEDED, "cancelled");
        assert_in_range(all.rows, 1, 16);
        context->cancel = TD_OK;
    }
}

// By the middle of the file all is allocated, so only a check between rows can stop the second half.
static bool cancel_halfway(td_context *context, void *argument) {
    const td_string *file = argument;
    WebPIDecoder *decoder = WebPINewRGB(MODE_RGB, NULL, 0, 0);
    assert_int_equal(WebPIUpdate(decoder, (const uint8_t *)file->data, file->size / 2), VP8_STATUS_SUSPENDED);
    context->cancel = TD_DEADLINE_EXCEEDED;
    return WebPIUpdate(decoder, (const uint8_t *)file->data, file->size) == VP8_STATUS_OK;
}

static void a_deadline_stops_libwebp_within_an_image(void **state) {
    td_context *context = *state;
    for (int is_lossy = 0; is_lossy < 2; is_lossy++) {
        td_string file =
            image_sample_of(context, (image_kind){TD_WEBP, 3, .is_lossy = is_lossy}, 400, 64).file;
        assert_false(webp_library_run(context, cancel_halfway, &file));
        assert_error(context, TD_DEADLINE_EXCEEDED, "cancelled");
        context->cancel = TD_OK;
    }
}

static bool allow_a_megabyte(td_context *context, size_t bytes) {
    return bytes <= 1 << 20 || td_fail(context, TD_OVERLOADED, "too much work");
}

static void a_large_picture_is_announced_to_the_host(void **state) {
    td_context *context = *state;
    td_host host = *context->host;
    host.expect_work = allow_a_megabyte;
    td_context picky = {.host = &host, .host_data = context->host_data};
    assert_true(decodes_first_pixel(&picky, image_sample_of(context, image_kinds[0], 50, 50).file));
    assert_false(decodes_first_pixel(&picky, image_sample_of(context, image_kinds[0], 500, 500).file));
    assert_error(&picky, TD_OVERLOADED, "too much work");
}

static void pixels_count_against_max_body(void **state) {
    td_context *context = *state;
    td_tensor files;
    td_string *records = td_strings_new(context, 1, &(int64_t){2}, &files);
    records[0] = records[1] = image_sample_of(context, image_kinds[0], 10, 10).file;
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", files);
    context->max_pixel_bytes = 600;
    td_values results = call_op(context, "decode_image", &inputs);
    assert_int_equal(result_named(&results, "y").count, 600);
    context->max_pixel_bytes = 599;
    assert_op_fails(context, "decode_image", &inputs, TD_TOO_LARGE, "image 1: ");
    context->max_pixel_bytes = 799;
    add_word(context, &inputs, "mode", "rgba");
    assert_op_fails(context, "decode_image", &inputs, TD_TOO_LARGE, "max_body");
    context->max_pixel_bytes = 299;
    assert_op_fails(context, "decode_image", &inputs, TD_TOO_LARGE, "10 high and 10 wide");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(lossless_files_give_what_was_written),
        context_test(a_window_holds_the_pixels_of_the_whole),
        context_test(every_orientation_comes_upright),
        context_test(an_orientation_may_have_any_integer_type),
        context_test(a_checksum_matters_only_where_pixels_depend_on_it),
        context_test(every_prefix_is_cut_off),
        context_test(damage_below_the_window_is_found),
        context_test(every_allocation_may_fail),
        context_test(only_what_a_format_must_hold_is_charged),
        context_test(a_deadline_stops_the_rows),
        context_test(a_deadline_stops_libwebp_within_an_image),
        context_test(a_large_picture_is_announced_to_the_host),
        context_test(pixels_count_against_max_body),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
