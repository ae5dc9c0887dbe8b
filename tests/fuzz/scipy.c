// SciPy's sparse files. An input is the layout, a space and the members as JSON, since a changed archive
// would rarely get past its CRC.
#include "server/formats/npz/npz.h"
#include "tests/fuzz/support/requests.h"
#include "tests/unit/support/scipy_files.h"

static bool write_members(archive_writer *writer, byte_span json) {
    td_values tensors;
    bool written = read_json_tensors(writer->context, json, &tensors) && !format_npz.objection(&tensors);
    for (size_t i = 0; written && i < tensors.count; i++) {
        written = npz_write_member(writer, tensors.items[i].name, &tensors.items[i].tensor);
    }
    return written;
}

void fuzz_one(byte_span input) {
    td_context *scratch = test_context_new(false, 1);
    const char *layout = take_until(scratch, &input, ' ');
    byte_span label = scipy_label(scratch, layout);
    reply out = {0};
    archive_writer writer = {.context = scratch, .out = &out};
    if (archive_add(&writer, "format", NPZ_SUFFIX, label, (byte_span){0}) && write_members(&writer, input) &&
        archive_finish(&writer)) {
        call_request request = request_from(scratch, joined_reply(scratch, &out));
        check_round_trip(scratch, &request);
    }
    test_context_free(scratch);
}

void fuzz_write_seeds(void) {
    td_context *context = test_context_new(false, 1);
    for (const scipy_example *example = scipy_examples; example->layout; example++) {
        seed_add(with_double_quotes(context, example->members), "%s ", example->layout);
    }
    test_context_free(context);
}
