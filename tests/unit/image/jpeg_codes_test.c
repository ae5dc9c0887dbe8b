// The reader of Huffman codes against libjpeg's own.
#include "ops/image/codec/decoder.h"
#include "ops/image/codec/jpeg_library.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>

#define MOST_SIDE 120
#define ROW_BYTES ((size_t)MOST_SIDE * 3)

typedef struct {
    td_string file;
    size_t reduction;
    uint8_t pixels[MOST_SIDE][ROW_BYTES];
} picture;

// Noise of any strength and quality gives empty blocks, full ones, long runs and long codes.
static td_string random_file(test_random *random) {
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_height = (JDIMENSION)random_between(random, 1, MOST_SIDE);
    jpeg.image_width = (JDIMENSION)random_between(random, 1, MOST_SIDE);
    jpeg.input_components = random_bits(random) % 4 ? 3 : 1;
    jpeg.in_color_space = jpeg.input_components == 3 ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, (int)TD_MIN(random_between(random, 5, 130), 100), TRUE);
    jpeg.comp_info[0].h_samp_factor = (int)random_between(random, 1, 2);
    jpeg.comp_info[0].v_samp_factor = (int)random_between(random, 1, 2);
    jpeg.optimize_coding = random_bits(random) % 2;
    jpeg.restart_interval = random_bits(random) % 2 ? 0 : (unsigned)random_between(random, 1, 40);
    jpeg_start_compress(&jpeg, TRUE);
    uint64_t strength = UINT64_C(1) << random_between(random, 0, 8);
    while (jpeg.next_scanline < jpeg.image_height) {
        uint8_t row[ROW_BYTES];
        for (size_t i = 0; i < sizeof row; i++) {
            row[i] = (uint8_t)(i / 50 * 100 + random_bits(random) % strength);
        }
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){row}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return (td_string){(const char *)bytes, size};
}

static bool decode_plainly(td_context *context, j_common_ptr common, void *argument) {
    (void)context;
    picture *plain = argument;
    j_decompress_ptr jpeg = (j_decompress_ptr)common;
    jpeg_mem_src(jpeg, (const unsigned char *)plain->file.data, plain->file.size);
    jpeg_read_header(jpeg, TRUE);
    jpeg->out_color_space = JCS_RGB;
    jpeg->scale_denom = (unsigned)plain->reduction;
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        jpeg_read_scanlines(jpeg, &(JSAMPROW){plain->pixels[jpeg->output_scanline]}, 1);
    }
    return jpeg_finish_decompress(jpeg);
}

static bool keep_rows(td_context *context, void *argument, const image_rows *rows) {
    (void)context;
    const td_tensor *image = argument;
    for (size_t i = 0; i < rows->count; i++) {
        memcpy((uint8_t *)image->data + (rows->first + i) * ROW_BYTES, rows->pixels + i * rows->stride,
               image->count);
    }
    return true;
}

// Whether the file is read. If so, libjpeg reads it too, to the same pixels.
static bool check(test_random *random, td_string file) {
    td_context *context = test_context_new(random_bits(random) % 2, 1);
    picture plain = {file, (size_t)1 << random_between(random, 0, 3), {{0}}}, ours = plain;
    struct jpeg_decompress_struct jpeg = {0};
    bool is_sound = jpeg_library_run(context, (j_common_ptr)&jpeg, true, decode_plainly, &plain);
    context->error.code = TD_OK;
    image_header header;
    bool is_read = image_read_header(context, file, &header);
    image_window all = {0, 0, td_piece_count(header.height, plain.reduction),
                        td_piece_count(header.width, plain.reduction)};
    is_read = is_read &&
              image_decode_rows(context, &header, &(image_request){IMAGE_RGB, plain.reduction, all, NULL},
                                keep_rows, &(td_tensor){.data = ours.pixels, .count = all.width * 3});
    if (is_read) {
        assert_true(is_sound);
        assert_memory_equal(ours.pixels, plain.pixels, sizeof ours.pixels);
    } else if (is_sound) {
        // libjpeg notices a code that does not exist only near the end of its buffer.
        assert_error(context, TD_MALFORMED_BODY, "bad Huffman code");
    }
    test_context_free(context);
    return is_read;
}

static void sound_files_give_the_same_pixels(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 300; round++) {
        td_string file = random_file(&random);
        assert_true(check(&random, file));
        free((void *)file.data);
    }
}

static size_t scan_start(td_string file) {
    const char *marker = memmem(file.data, file.size, "\xff\xda", 2);
    return (size_t)(marker - file.data) + 2 + (size_t)marker[3];
}

static void changed_codes_are_refused_or_give_the_same_pixels(void **state) {
    (void)state;
    test_random random = {2};
    int refused = 0;
    for (int round = 0; round < 600; round++) {
        td_string file = random_file(&random);
        int64_t at = random_between(&random, (int64_t)scan_start(file), (int64_t)file.size - 3);
        ((uint8_t *)file.data)[at] = (uint8_t)(random_bits(&random) % 0xFF);
        refused += !check(&random, file);
        free((void *)file.data);
    }
    assert_in_range(refused, 50, 550);
}

static void stray_and_filling_bytes_before_markers_do_no_harm(void **state) {
    test_random random = {3};
    for (int round = 0; round < 60; round++) {
        td_string file = random_file(&random);
        size_t size = 0, start = scan_start(file), extra = round % 3 ? 3 : 9000;
        char *padded = td_allocate(*state, file.size / 2, extra + 2);
        for (size_t i = 0; i < file.size; i++) {
            if (i >= start && (uint8_t)file.data[i] == 0xFF && file.data[i + 1]) {
                memset(padded + size, round % 2 ? 0xFF : 7, extra);
                size += extra;
            }
            padded[size++] = file.data[i];
        }
        assert_true(check(&random, (td_string){padded, size}));
        td_free(*state, padded);
        free((void *)file.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_files_give_the_same_pixels),
        cmocka_unit_test(changed_codes_are_refused_or_give_the_same_pixels),
        context_test(stray_and_filling_bytes_before_markers_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
