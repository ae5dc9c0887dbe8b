// Matrix Market files.
#include "tests/fuzz/support/examples.h"
#include "tests/fuzz/support/requests.h"

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    call_request request = request_from(scratch, input);
    expand_repeats(scratch, &request);
    check_round_trip(scratch, &request);
    test_context_free(scratch);
}

void fuzz_write_seeds(void) {
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian"};
    static const char *const kinds[][2] = {
        {"coordinate real", "% note\r\n3 3 3\r\n2 1 1.5D+02\r\n\r\n 3\t1 -.5\r\n3 2 -inf"},
        {"coordinate integer", "9 9 9000\n<<9000:9 1 -9223372036854775807\n>>"},
        {"coordinate pattern", "2 2 2\n1 1\n2 1\n"},
        {"array double", "2 2\n1e-7\nnan\n+3\n"},
        {"array unsigned-integer", "2 2\r18446744073709551615\r"},
        {"array integer", "40 40\n<<820:7\n>>"},
    };
    for (size_t i = 0; i < TD_COUNT(kinds); i++) {
        for (size_t j = 0; j < TD_COUNT(symmetries); j++) {
            seed_add(span_of_string(kinds[i][1]), "%%%%MatrixMarket matrix %s %s\n", kinds[i][0],
                     symmetries[j]);
        }
    }
    seed_examples_in(&format_mtx);
}
