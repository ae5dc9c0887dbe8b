// JSON bodies, in UTF-8 and UTF-16.
#include "tests/fuzz/support/examples.h"
#include "tests/fuzz/support/requests.h"

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    call_request request = request_from(scratch, input);
    expand_repeats(scratch, &request);
    check_round_trip(scratch, &request);
    test_context_free(scratch);
}

static void seed_encodings(const char *call, const char *body) {
    (void)call;
    byte_span text = span_of_string(body);
    seed_add(text, "%s", "");
    uint8_t wide[512] = {0};
    if (2 * text.size < sizeof wide) {
        for (size_t i = 0; i < text.size; i++) {
            wide[2 * i + 1] = text.data[i];
        }
        seed_add((byte_span){wide, 2 * text.size, NULL}, "\xFE\xFF");
        seed_add((byte_span){wide + 1, 2 * text.size, NULL}, "\xFF\xFE");
    }
}

void fuzz_write_seeds(void) {
    examples_each(seed_encodings);
    seed_examples_in(&format_json);
    seed_add(span_of_string("[{\"b64\":\"<<20000:/+8A>>\"},\"<<9000:\xC3\xA9\\n>>\"]"), "%s", "");
    seed_add(span_of_string("[<<3000:[1234567.125, -1234567890],>>[0,1]]"), "\xEF\xBB\xBF");
}
