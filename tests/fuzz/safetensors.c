// safetensors. An input is the header, then a zero byte and the data, so that a changed header keeps a true
// length.
#include "server/formats/safetensors/safetensors.h"
#include "tests/fuzz/support/requests.h"
#include "tests/unit/support/binary_files.h"

static void check_file(td_context *scratch, byte_span file) {
    call_request request = request_from(scratch, file);
    check_round_trip(scratch, &request);
}

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    uint64_t length = strnlen((const char *)input.data, input.size);
    byte_span head = span_join(scratch, (byte_span){(const uint8_t *)&length, sizeof length, NULL},
                               (byte_span){input.data, length, NULL});
    check_file(scratch, span_join(scratch, head, span_from(input, TD_MIN(length + 1, input.size))));
    check_file(scratch, input);
    test_context_free(scratch);
}

void fuzz_write_seeds(void) {
    static const uint8_t data[1 + 2 * 8 + 1] = {0, 1, 2, 3};
    for (td_dtype dtype = 0; td_dtype_in(dtype, TD_NUMERIC); dtype++) {
        size_t end = 2 * td_dtype_size(dtype) + 1;
        seed_add((byte_span){data, 1 + end, NULL},
                 "{\"__metadata__\":{\"a\":\"b\"},\"x\":{\"dtype\":\"%s\",\"shape\":[2,1],\"data_offsets\":["
                 "1,%zu]},"
                 "\"y\":{\"dtype\":\"U8\",\"shape\":[],\"data_offsets\":[0,1]}} ",
                 td_dtype_spellings[dtype].safetensors, end);
    }
}
