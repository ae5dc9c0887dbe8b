// npy, npz, and raw with its headers.
#include "tests/fuzz/support/examples.h"
#include "tests/fuzz/support/requests.h"
#include "tests/unit/support/binary_files.h"

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    call_request request = request_from(scratch, input);
    check_round_trip(scratch, &request);
    test_context_free(scratch);
}

// What NumPy writes and tensord does not: later versions, other orders, deflate and zip64.
static void seed_foreign_styles(void) {
    td_context *context = test_context_new(false, 1);
    test_random random = {1};
    for (int i = 0; i < 12; i++) {
        td_tensor tensor = random_tensor(context, &random, TD_INT16, 3, (int64_t[]){2, 3, 2});
        npy_style style = {.version = 1 + i % 3, .big_endian = i & 1, .fortran_order = i & 2};
        byte_span file = npy_file(context, &tensor, style);
        zip_test_member members[] = {{.name = "a.npy", .bytes = file, .deflated = true},
                                     {.name = "b.npy", .bytes = file}};
        seed_add(file, "%s", "");
        seed_add(zip_file(context, members, TD_COUNT(members), i & 1), "%s", "");
    }
    test_context_free(context);
}

void fuzz_write_seeds(void) {
    seed_examples_in(&format_npy);
    seed_examples_in(&format_npz);
    seed_examples_in(&format_raw);
    seed_foreign_styles();
}
