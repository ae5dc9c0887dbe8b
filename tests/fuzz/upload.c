// Content-Encoding, .gz files, multipart, and the naming of formats that are not read.
#include "tests/fuzz/support/requests.h"
#include "tests/unit/support/uploads.h"

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    call_request request = request_from(scratch, input);
    outcome plain = checked_call(scratch, &request, true);
    if (plain.error.code == TD_OK && !request.headers[HEADER_CONTENT_ENCODING]) {
        byte_span body = packed(scratch, PACK_GZIP, (byte_span){request.body, request.body_size, NULL});
        request.headers[HEADER_CONTENT_ENCODING] = "gzip";
        request.body = body.data;
        request.body_size = body.size;
        request.max_body *= 2;
        request.max_memory *= 2;
        outcome unpacked = checked_call(scratch, &request, true);
        require_same(&plain, &unpacked, "a body, plain and gzipped");
    }
    test_context_free(scratch);
}

void fuzz_write_seeds(void) {
    td_context *context = test_context_new(false, 1);
    td_tensor tensor = tensor_of(context, TD_INT16, 1, (int64_t[]){2}, (int16_t[]){1, 2});
    byte_span npy = npy_file(context, &tensor, (npy_style){.version = 1});
    zip_test_member member = {.name = "m/data.pkl", .bytes = npy};
    byte_span png = picture_of(context, "png", "[[[1,2,3],[4,5,6]]]");
    const byte_span files[] = {npy,
                               png,
                               picture_of(context, "jpeg", "[[1,2]]"),
                               base64_of(context, "data:image/png;base64,", png),
                               packed(context, PACK_GZIP, npy),
                               zip_file(context, &member, 1, false),
                               BYTES("{\"p\":[1],\"q\":2}"),
                               BYTES("# a\n1,2\n3,4\n"),
                               BYTES("x=1")};
    byte_span raw = form_with(context, "r\r\nTensor-Dtype: int8\r\nTensor-Shape: 2", BYTES("ab"), BYTES(""));
    byte_span rest = form_with(context, "\"%22\";\r\n name*=utf-8''%61", BYTES("2,2"), raw);
    for (size_t i = 0; i < TD_COUNT(files); i++) {
        seed_add(files[i], "%s", "");
        seed_add(packed(context, PACK_GZIP, files[i]), "Content-Encoding: identity, gzip\n");
        seed_add(packed(context, i & 1 ? PACK_ZLIB : PACK_BARE, files[i]), "Content-Encoding: deflate\n");
        seed_add(form_with(context, "x; filename=\"x\"", files[i], rest), "Content-Type: " FORM_TYPE "\n");
    }
    seed_add(form_with(context, "x", png, form_with(context, "x", png, raw)),
             "Content-Type: " FORM_TYPE "\n");
    seed_add(rest, "%s", "");
    test_context_free(context);
}
