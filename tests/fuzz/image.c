// Image files. The first byte picks the mode and the reduction, and the next two a window.
#include "ops/image/codec/formats.h"
#include "ops/image/upright.h"
#include "tensord/image_files.h"
#include "tests/fuzz/support/target.h"
#include "tests/unit/support/host.h"
#include "tests/unit/support/image_files.h"

#include <zlib.h>

#define CHOICES 3

// It fills `pixels`, or compares the rows with what is there.
typedef struct {
    uint8_t *pixels;
    size_t stride, row_size, rows;
    bool compares;
} canvas;

static bool take(td_context *context, void *argument, const image_rows *rows) {
    (void)context;
    canvas *image = argument;
    fuzz_require(rows->first == image->rows, "row %zu follows %zu rows", rows->first, image->rows);
    for (size_t y = 0; y < rows->count; y++, image->rows++) {
        uint8_t *known = image->pixels + image->rows * image->stride;
        if (!image->compares) {
            memcpy(known, rows->pixels + y * rows->stride, image->row_size);
        }
        fuzz_require(memcmp(known, rows->pixels + y * rows->stride, image->row_size) == 0,
                     "row %zu of the window differs from the whole", image->rows);
    }
    return true;
}

// Without this, hardly any change to a PNG would get past libpng's first check.
static void mend_checksums(td_string file) {
    for (td_string chunk = image_after(file, 8); image_number_at(chunk, 0, 4) + 12 <= chunk.size;) {
        size_t length = image_number_at(chunk, 0, 4);
        uint32_t sum = __builtin_bswap32((uint32_t)crc32_z(0, (const uint8_t *)chunk.data + 4, length + 4));
        memcpy((char *)chunk.data + 8 + length, &sum, sizeof sum);
        chunk = image_after(chunk, length + 12);
    }
}

static bool compare_window(td_context *context, const image_header *header, const uint8_t *choices) {
    image_mode mode = (image_mode)(choices[0] % (IMAGE_STORED + 1));
    size_t reduction = header->format == TD_JPEG ? 1U << (choices[0] >> 6) : 1;
    size_t height = td_piece_count(header->height, reduction),
           width = td_piece_count(header->width, reduction);
    size_t pixel_size = image_pixel_size(header, mode), stride = width * pixel_size;
    image_request request = {.mode = mode, .reduction = reduction, .window = {0, 0, height, width}};
    canvas all = {td_allocate(context, height, stride), stride, stride, 0, false};
    if (!all.pixels || !image_decode_rows(context, header, &request, take, &all)) {
        return false;
    }
    size_t top = choices[1] % height, left = choices[2] % width;
    request.window = (image_window){top, left, (height - top + 1) / 2, (width - left + 1) / 2};
    canvas part = {all.pixels + top * stride + left * pixel_size, stride, request.window.width * pixel_size,
                   0, true};
    bool decoded = image_decode_rows(context, header, &request, take, &part);
    fuzz_require(decoded, "only the window fails: %s", context->error.message);
    fuzz_require(all.rows == height && part.rows == request.window.height, "rows are missing");
    return true;
}

void fuzz_one(byte_span input) {
    if (input.size < CHOICES) {
        return;
    }
    td_context *context = test_context_new(false, 1);
    context->max_pixel_bytes = (size_t)256 << 10;
    size_t size = input.size - CHOICES;
    td_string file = {memcpy(td_allocate(context, size, 1), input.data + CHOICES, size), size};
    if (td_image_recognise(file) == TD_PNG) {
        mend_checksums(file);
    }
    image_header header;
    const td_string *element = &file;
    td_tensor files = {.dtype = TD_STRING, .count = 1, .data = &element};
    bool done = td_image_files_decode(context, &files, &(td_tensor){0}) &&
                image_read_header(context, file, &header) && compare_window(context, &header, input.data);
    fuzz_require(done ? context->error.code == TD_OK : td_code_status(context->error.code) / 100 == 4,
                 "it ends with the code %s: %s", td_code_name(context->error.code), context->error.message);
    test_context_free(context);
}

static void seed_file(td_string file, int choice) {
    seed_add((byte_span){(const uint8_t *)file.data, file.size, NULL}, "%c%c%c", choice, 17, 25);
}

// The chunk goes after the first one. Its checksum is mended later.
static void seed_with_chunk(td_string png, const char *type, td_string data) {
    char file[1024] = {0};
    memcpy(file, png.data, 33);
    file[36] = (char)data.size;
    memcpy(file + 37, type, 4);
    memcpy(file + 41, data.data, data.size);
    memcpy(file + 45 + data.size, png.data + 33, png.size - 33);
    seed_file((td_string){file, png.size + 12 + data.size}, IMAGE_RGBA);
}

#define BYTES(literal) ((td_string){literal, sizeof(literal) - 1})

void fuzz_write_seeds(void) {
    td_context *context = test_context_new(false, 1);
    for (size_t kind = 0; kind < image_kind_count; kind++) {
        bool is_jpeg = image_kinds[kind].format == TD_JPEG;
        td_string file =
            image_sample_of(context, image_kinds[kind], is_jpeg ? 35 : 19, is_jpeg ? 50 : 27).file;
        for (int choice = 0; choice < 256; choice += 63) {
            seed_file(file, choice);
        }
    }
    td_string png = image_sample_of(context, (image_kind){TD_PNG, .channels = 1}, 4, 8).file;
    seed_with_chunk(png, "tRNS", BYTES("\0\7"));
    seed_with_chunk(png, "PLTE", BYTES("abcdef"));
    seed_with_chunk(png, "iTXt", BYTES("XML:com.adobe.xmp\0\0\0\0\0tiff:Orientation=\"6\""));
    // A zlib stream of one stored block.
    seed_with_chunk(png, "zTXt",
                    BYTES("Raw profile type exif\0\0\x78\1\1\x35\0\xCA\xFF\nexif\n22\n"
                          "4d4d002a000000080001011200030000000100060000"));
    test_context_free(context);
}
