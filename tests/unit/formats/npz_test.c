#include "server/formats/zip/end.h"
#include "tests/unit/support/binary_files.h"

static const char *const names[] = {"x", "arr_0", "größe", "layer/1.weight"};
static const char *const file_names[] = {"x.npy", "arr_0.npy", "größe.npy", "layer/1.weight"};

static void assert_reads_as(td_context *context, byte_span file, const td_values *expected) {
    td_values values = decode_with(context, &format_npz, file);
    assert_int_equal(values.count, expected->count);
    for (size_t i = 0; i < values.count; i++) {
        assert_string_equal(values.items[i].name, expected->items[i].name);
        assert_true(values.items[i].pipeable);
        assert_tensors_equal(&values.items[i].tensor, &expected->items[i].tensor);
    }
}

// An .npy file of zeros, which deflate well.
static byte_span zeros(td_context *context, int64_t count) {
    td_tensor tensor = tensor_of(context, TD_UINT8, 1, &count, td_allocate_zeroed(context, (size_t)count, 1));
    return npy_file(context, &tensor, (npy_style){0});
}

static void assert_refused(td_context *context, const zip_test_member *members, size_t count, td_code code,
                           const char *text) {
    assert_decode_fails(context, &format_npz, zip_file(context, members, count, false), code, text);
}

static void reads_every_variant_and_its_own_files(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 400; round++) {
        td_context *context = random_context(&random);
        td_values tensors = {0};
        zip_test_member members[TD_COUNT(names)];
        for (size_t i = 0; i < (size_t)round % (TD_COUNT(names) + 1); i++) {
            td_tensor tensor = random_small_tensor(context, &random, NUMPY_DTYPES);
            uint64_t bits = random_bits(&random);
            byte_span file =
                npy_file(context, &tensor, (npy_style){1, bits & 1, bits & 2, (int)(bits >> 61)});
            members[i] = (zip_test_member){.name = file_names[i], .bytes = file, .deflated = bits & 4};
            add_tensor(context, &tensors, names[i], tensor);
        }
        assert_reads_as(context, zip_file(context, members, tensors.count, tensors.count && round % 2),
                        &tensors);
        reply out = encode_with(context, &format_npz, &tensors);
        assert_reads_as(context, joined_reply(context, &out), &tensors);
        test_context_free(context);
    }
}

CONTEXT_TEST(large_members_are_sent_aligned_from_their_own_memory_and_read_without_a_copy) {
    test_random random = {2};
    td_values tensors = {0};
    for (size_t i = 0; i < TD_COUNT(names); i++) {
        int64_t count = (int64_t)(i + 1) * 400001;
        add_tensor(context, &tensors, names[i], random_tensor(context, &random, TD_INT16, 1, &count));
    }
    reply out = encode_with(context, &format_npz, &tensors);
    for (size_t i = 0; i < tensors.count; i++) {
        assert_int_equal(borrowed_offset(&out, tensors.items[i].tensor.data) % 64, 0);
    }
    byte_span file = joined_reply(context, &out);
    test_host *host = test_host_of(context);
    size_t before = host->peak = host->used;
    assert_reads_as(context, file, &tensors);
    assert_in_range(host->peak - before, 0, 8192);

    ((uint8_t *)file.data)[file.size - 2 * BINARY_STEP] ^= 1;
    assert_decode_fails(context, &format_npz, file, TD_MALFORMED_BODY, "CRC");
}

CONTEXT_TEST(skips_folders_and_comments_and_ignores_an_archive_inside_a_tensor) {
    byte_span inner =
        zip_file(context, &(zip_test_member){.name = "y.npy", .bytes = zeros(context, 1)}, 1, false);
    td_values tensors = {0};
    add_tensor(context, &tensors, "x",
               tensor_of(context, TD_UINT8, 1, &(int64_t){(int64_t)inner.size}, inner.data));
    const zip_test_member members[] = {
        {.name = "folder/"},
        {.name = "__MACOSX/._x.npy", .bytes = inner},
        {.name = "x.npy", .bytes = npy_file(context, &tensors.items[0].tensor, (npy_style){0})},
    };
    byte_span file = zip_file(context, members, TD_COUNT(members), false);
    ((uint8_t *)file.data)[file.size - 2] = 4;
    assert_reads_as(context, span_join(context, file, span_copy(context, "note", 4)), &tensors);
}

CONTEXT_TEST(names_the_member_and_its_fault) {
    byte_span file = zeros(context, 1000);
    const struct {
        zip_test_member member;
        td_code code;
        const char *text;
    } cases[] = {
        {{.flags = 1}, TD_UNSUPPORTED_FORMAT, "npz: member \"x.npy\": it is encrypted"},
        {{.method = 12}, TD_UNSUPPORTED_FORMAT, "bzip2"},
        {{.method = 14}, TD_UNSUPPORTED_FORMAT, "LZMA"},
        {{.method = 8}, TD_MALFORMED_BODY, "extra bytes follow the data"},
        {{.size = 5}, TD_MALFORMED_BODY, "more than the 5 bytes"},
        {{.size = 5000, .packed_size = 5000}, TD_MALFORMED_BODY, "it claims 5000 bytes"},
        {{.deflated = true, .size = 500000000}, TD_MALFORMED_BODY, "fewer than the 500000000 bytes"},
        {{.deflated = true, .size = 500}, TD_MALFORMED_BODY, "more than the 500 bytes"},
        {{.deflated = true, .size = 2000}, TD_MALFORMED_BODY, "member \"x.npy\""},
        {{.deflated = true, .packed_size = 20}, TD_MALFORMED_BODY, "member \"x.npy\""},
    };
    test_host_of(context)->limit = 1 << 20;
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        zip_test_member member = cases[i].member;
        member.name = "x.npy";
        member.bytes = file;
        assert_refused(context, &member, 1, cases[i].code, cases[i].text);
    }
    zip_test_member members[] = {{.name = "x.npy", .bytes = file}, {.name = "x.npy", .bytes = file}};
    assert_refused(context, members, 2, TD_MALFORMED_BODY, "two tensors have the name \"x\"");
    members[1].name = "x";
    assert_refused(context, members, 2, TD_MALFORMED_BODY, "two tensors have the name \"x\"");
    members[1] = (zip_test_member){.name = "data.pkl", .bytes = span_copy(context, "\x80\2}q", 4)};
    assert_refused(context, members, 2, TD_UNSUPPORTED_FORMAT, "\"data.pkl\": this looks like a Python");
    members[1] = (zip_test_member){.name = "notes", .bytes = span_copy(context, "hello", 5)};
    assert_refused(context, members, 2, TD_UNSUPPORTED_FORMAT, "\"notes\": it is not an .npy file");

    byte_span archive = zip_file(context, members, 1, false);
    ((uint8_t *)archive.data)[500] ^= 1;
    assert_decode_fails(context, &format_npz, archive, TD_MALFORMED_BODY, "CRC");
}

CONTEXT_TEST(a_name_that_is_not_utf8_is_code_page_437) {
    zip_test_member member = {.name = "gr\224\341e\376.npy", .bytes = zeros(context, 1)};
    assert_string_equal(decode_with(context, &format_npz, zip_file(context, &member, 1, false)).items[0].name,
                        "größe■");
}

CONTEXT_TEST(the_directory_must_hold_what_the_end_record_counts) {
    const zip_test_member members[] = {{.name = "a", .bytes = zeros(context, 1)},
                                       {.name = "b", .bytes = zeros(context, 1)}};
    byte_span file = zip_file(context, members, 2, false);
    uint8_t *count = (uint8_t *)file.data + file.size - 12;
    *count = 1;
    assert_decode_fails(context, &format_npz, file, TD_MALFORMED_BODY, "more than the 1 entries");
    *count = 3;
    assert_decode_fails(context, &format_npz, file, TD_MALFORMED_BODY, "no whole record");
}

CONTEXT_TEST(inflated_members_share_one_allowance) {
    byte_span file = zeros(context, 3 * BINARY_STEP);
    const zip_test_member members[] = {{.name = "a", .bytes = file, .deflated = true},
                                       {.name = "b", .bytes = file},
                                       {.name = "c", .bytes = file, .deflated = true}};
    byte_span archive = zip_file(context, members, TD_COUNT(members), false);
    decoder in = decoder_for(context);
    in.unpack_allowance = 2 * file.size;
    assert_true(format_npz.decode(&in, archive));
    assert_int_equal(in.unpack_allowance, 0);

    in = decoder_for(context);
    in.unpack_allowance = 2 * file.size - 1;
    assert_false(format_npz.decode(&in, archive));
    assert_error(context, TD_TOO_LARGE,
                 "\"c\": it unpacks to 3145800 bytes, but only 3145799 are left of the limit of 1073741824 "
                 "(max_body)");

    context->cancel = TD_DEADLINE_EXCEEDED;
    assert_decode_fails(context, &format_npz, archive, TD_DEADLINE_EXCEEDED, "cancelled");
}

CONTEXT_TEST(a_declared_size_takes_no_memory) {
    td_tensor noise = random_tensor(context, &(test_random){5}, TD_UINT8, 1, &(int64_t){600000});
    zip_test_member member = {
        .name = "x", .bytes = npy_file(context, &noise, (npy_style){0}), .deflated = true, .size = 500000000};
    byte_span file = zip_file(context, &member, 1, false);
    test_host_of(context)->limit = test_host_of(context)->used + (1 << 20);
    assert_decode_fails(context, &format_npz, file, TD_MALFORMED_BODY, "member \"x\"");
}

CONTEXT_TEST(bounds_the_directory) {
    zip_test_member *members = td_allocate(context, TD_MAX_VALUES + 1, sizeof *members);
    char name[300] = "";
    for (size_t i = 0; i <= TD_MAX_VALUES; i++) {
        members[i] = (zip_test_member){.name = name};
    }
    assert_refused(context, members, TD_MAX_VALUES + 1, TD_TOO_LARGE,
                   "4097 entries, above the limit of 4096");
    memset(name, 'n', sizeof name - 1);
    assert_refused(context, members, TD_MAX_VALUES, TD_TOO_LARGE, "above the limit of 1048576");
}

CONTEXT_TEST(cut_off_and_damaged_files_get_clean_errors) {
    test_random random = {3};
    const zip_test_member members[] = {{.name = "a.npy", .bytes = zeros(context, 9)},
                                       {.name = "b.npy", .bytes = zeros(context, 99), .deflated = true}};
    for (int round = 0; round < 8; round++) {
        byte_span file = zip_file(context, members, TD_COUNT(members), round % 2);
        assert_prefixes_fail(context, &format_npz, file);
        assert_survives_damage(context, &format_npz, file, &random);
    }
}

CONTEXT_TEST(every_allocation_may_fail) {
    td_tensor tensor = random_tensor(context, &(test_random){4}, TD_INT32, 2, (const int64_t[]){3, 4});
    zip_test_member member = {.name = "\x82.npy",
                              .bytes = npy_file(context, &tensor, (npy_style){1, true, true, 0}),
                              .deflated = true};
    byte_span file = zip_file(context, &member, 1, false);
    test_host *host = test_host_of(context);
    for (size_t nth = 1;; nth++) {
        host->fail_at = host->allocations + nth;
        decoder in = decoder_for(context);
        if (format_npz.decode(&in, file) && format_npz.encode(context, SIZE_MAX, &in.values, &(reply){0})) {
            assert_true(host->allocations < host->fail_at);
            return;
        }
        assert_error(context, TD_OVERLOADED, "");
    }
}

CONTEXT_TEST(the_end_records_turn_zip64_where_a_number_needs_it) {
    const uint64_t counts[] = {65534, 65535, 1ULL << 33};
    for (size_t i = 0; i < TD_COUNT(counts); i++) {
        uint8_t file[100 + ARCHIVE_END_ROOM] = {0};
        archive_directory written = {.entries = counts[i], .size = 60, .offset = 40};
        size_t size = archive_write_end(written, 100, file + 100);
        assert_int_equal(size, i == 0 ? 22 : ARCHIVE_END_ROOM);
        archive_directory read;
        assert_true(archive_read_end(context, (byte_span){file, 100 + size, NULL}, &read));
        assert_memory_equal(&read, &written, sizeof read);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_variant_and_its_own_files),
        cmocka_unit_test(large_members_are_sent_aligned_from_their_own_memory_and_read_without_a_copy),
        cmocka_unit_test(skips_folders_and_comments_and_ignores_an_archive_inside_a_tensor),
        cmocka_unit_test(names_the_member_and_its_fault),
        cmocka_unit_test(a_name_that_is_not_utf8_is_code_page_437),
        cmocka_unit_test(the_directory_must_hold_what_the_end_record_counts),
        cmocka_unit_test(inflated_members_share_one_allowance),
        cmocka_unit_test(a_declared_size_takes_no_memory),
        cmocka_unit_test(bounds_the_directory),
        cmocka_unit_test(cut_off_and_damaged_files_get_clean_errors),
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(the_end_records_turn_zip64_where_a_number_needs_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
