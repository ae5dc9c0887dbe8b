// Images on their way in and out of a call.
#include "tensord/image_files.h"
#include "tests/unit/support/uploads.h"

#include <stdio.h>
#include <stdlib.h>

#define FLAG "[[[255,0,0],[0,0,255]]]"
#define FLAG_REPLY(name) "{\"" name "\":{\"dtype\":\"uint8\",\"shape\":[1,2,3],\"data\":" FLAG "}}"

static td_tensor encoded(td_context *context, td_image_format kind, const td_tensor *pixels) {
    td_tensor file;
    assert_true(td_image_encode(context, kind, pixels, &file));
    return file;
}

static td_tensor stored_in(td_context *context, td_tensor file) {
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", file);
    add_word(context, &inputs, "mode", "stored");
    td_values results = call_op(context, "decode_image", &inputs);
    return result_named(&results, "y");
}

static td_tensor strings_of(td_context *context, byte_span bytes) {
    td_tensor strings;
    td_string *record = td_strings_new(context, 0, NULL, &strings);
    assert_non_null(record);
    *record = (td_string){(const char *)bytes.data, bytes.size};
    return strings;
}

static call_request posted(td_context *context, const char *definition, byte_span file) {
    byte_span form = form_with(context, "pipeline", span_of_text(definition, strlen(definition)),
                               form_with(context, "x", file, BYTES("")));
    call_request request = upload_of(context, form, HEADER_CONTENT_TYPE, FORM_TYPE);
    request.op = NULL;
    return request;
}

CONTEXT_TEST(a_png_keeps_every_sample) {
    test_random random = {1};
    for (int round = 0; round < 40; round++) {
        int64_t shape[] = {random_between(&random, 1, 90), random_between(&random, 1, 90), 1 + round % 4};
        td_tensor pixels =
            random_tensor(context, &random, round & 4 ? TD_UINT16 : TD_UINT8, 2 + (shape[2] > 1), shape);
        td_tensor back = stored_in(context, encoded(context, TD_PNG, &pixels));
        assert_tensors_equal(&back, &pixels);
    }
}

// Noise is the hardest case, and its file outgrows the first buffer several times.
CONTEXT_TEST(a_jpeg_stays_close) {
    test_random random = {2};
    for (int rank = 2; rank <= 3; rank++) {
        td_tensor pixels = random_tensor(context, &random, TD_UINT8, rank, (int64_t[]){131, 157, 3});
        td_tensor back = stored_in(context, encoded(context, TD_JPEG, &pixels));
        assert_int_equal(back.rank, rank);
        assert_memory_equal(back.shape, pixels.shape, (size_t)rank * sizeof *back.shape);
        size_t distance = 0;
        for (size_t at = 0; at < pixels.count; at++) {
            distance += (size_t)abs(((uint8_t *)back.data)[at] - ((uint8_t *)pixels.data)[at]);
        }
        assert_true(distance < 5 * pixels.count);
    }
}

CONTEXT_TEST(encoding_stops_when_cancelled) {
    td_tensor pixels = random_tensor(context, &(test_random){3}, TD_UINT8, 2, (int64_t[]){20, 20});
    context->cancel = TD_DEADLINE_EXCEEDED;
    for (td_image_format kind = TD_JPEG; kind <= TD_PNG; kind++) {
        assert_false(td_image_encode(context, kind, &pixels, &(td_tensor){0}));
        assert_error(context, TD_DEADLINE_EXCEEDED, "");
    }
}

CONTEXT_TEST(pixels_are_decoded_at_the_first_read_and_only_then) {
    td_tensor pixels = random_tensor(context, &(test_random){4}, TD_UINT8, 3, (int64_t[]){200, 300, 3});
    td_tensor file = encoded(context, TD_PNG, &pixels);
    td_tensor files = strings_of(context, (byte_span){file.data, file.count, NULL});
    test_host *host = test_host_of(context);
    size_t before = host->peak = host->used;
    td_value value = {.name = "x"};
    assert_true(td_image_files_defer(context, &files, &value));
    assert_true(host->peak - before < pixels.count / 2);
    assert_false(td_value_is_untyped(&value));

    td_tensor first, second;
    td_scope scope = td_scope_open(context);
    assert_true(td_value_read(context, &value, &first));
    td_scope_close(context, scope);
    size_t allocations = host->allocations;
    assert_true(td_value_read(context, &value, &second));
    assert_int_equal(host->allocations, allocations);
    assert_tensors_equal(&second, &pixels);
}

// The text is longer than one step of the decoder, and has each length of padding.
CONTEXT_TEST(base64_of_any_length_gives_the_file) {
    test_random random = {5};
    for (int64_t size = 1000000; size < 1000003; size++) {
        td_tensor bytes = random_tensor(context, &random, TD_UINT8, 1, &size);
        memcpy(bytes.data, "\xFF\xD8\xFF", 3);
        td_tensor text = strings_of(
            context, base64_of(context, "DATA:;base64,", (byte_span){bytes.data, bytes.count, NULL}));
        td_tensor files;
        assert_true(td_image_files_read(context, "x", &text, &files));
        assert_int_equal(td_string_at(&files, 0).size, size);
        assert_memory_equal(td_string_at(&files, 0).data, bytes.data, bytes.count);
    }
}

CONTEXT_TEST(an_argument_that_no_step_reads_is_not_decoded) {
    byte_span file = picture_of(context, "png", FLAG);
    uint8_t *data = memmem(file.data, file.size, "IDAT", 4);
    data[6] ^= 0xFF;
    static const char unused[] = "{\"arguments\":[{\"name\":\"x\",\"dtype\":\"image\"}],"
                                 "\"steps\":[{\"op\":\"identity\",\"args\":{\"y\":true}}]}";
    assert_upload_gives(context, posted(context, unused, file),
                        "{\"y\":{\"dtype\":\"bool\",\"shape\":[],\"data\":true}}");
    assert_upload_fails(context, upload_of(context, file, HEADER_ACCEPT, NULL), TD_MALFORMED_BODY,
                        "x: the PNG is damaged");
}

static call_request declared_as(td_context *context, const char *signature, const char *op, byte_span file) {
    char definition[256];
    (void)snprintf(
        definition, sizeof definition,
        "{\"arguments\":[{\"name\":\"x\",%s}],\"steps\":[{\"op\":\"%s\",\"args\":{\"x\":\"$x\"}}]}",
        signature, op);
    return posted(context, definition, file);
}

CONTEXT_TEST(a_signature_chooses_between_the_pixels_and_the_file) {
    byte_span file = picture_of(context, "png", FLAG);
    assert_upload_gives(context,
                        declared_as(context, "\"dtype\":\"uint8\",\"shape\":[1,2,3]", "identity", file),
                        FLAG_REPLY("x"));
    assert_upload_gives(context,
                        declared_as(context, "\"dtype\":\"uint8\",\"shape\":[null]", "decode_image", file),
                        FLAG_REPLY("y"));
    assert_upload_gives(context, declared_as(context, "\"dtype\":\"string\"", "decode_image", file),
                        FLAG_REPLY("y"));
    assert_upload_fails(context, declared_as(context, "\"dtype\":\"float32\"", "identity", file),
                        TD_INVALID_ARGUMENT, "x must be float32, but is uint8 [1,2,3]");
    assert_upload_fails(context, declared_as(context, "\"dtype\":\"image\",\"shape\":[1]", "identity", file),
                        TD_INVALID_ARGUMENT, "no one shape");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_png_keeps_every_sample),
        cmocka_unit_test(a_jpeg_stays_close),
        cmocka_unit_test(encoding_stops_when_cancelled),
        cmocka_unit_test(pixels_are_decoded_at_the_first_read_and_only_then),
        cmocka_unit_test(base64_of_any_length_gives_the_file),
        cmocka_unit_test(an_argument_that_no_step_reads_is_not_decoded),
        cmocka_unit_test(a_signature_chooses_between_the_pixels_and_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
