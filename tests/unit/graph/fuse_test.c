// Each pipeline runs twice: as written, and with its producer's result returned too, which keeps the steps
// apart.
#include "tensord/graph.h"
#include "tests/unit/support/image_files.h"
#include "tests/unit/support/numbers.h"

#include "tensord/strings.h"

#define MOST_INPUTS 8

typedef struct {
    const char *op;
    // Constants. The first step also takes the pipeline's argument, and each other the result before it.
    td_values constants;
} test_step;

typedef struct {
    td_context *context;
    test_random *random;
    td_tensor argument;
    test_step steps[3];
    size_t step_count;
} trial;

typedef struct {
    td_values results;
    td_error error;
    size_t peak;
} outcome;

static bool one_in(const trial *test, unsigned count) {
    return random_bits(test->random) % count == 0;
}

static void add_step(trial *test, const char *op) {
    test->steps[test->step_count++].op = op;
}

static void give(trial *test, const char *name, td_tensor tensor) {
    add_tensor(test->context, &test->steps[test->step_count - 1].constants, name, tensor);
}

static void give_integer(trial *test, const char *name, int64_t value) {
    give(test, name, integer_of(test->context, value));
}

static void give_word(trial *test, const char *name, const char *word) {
    add_word(test->context, &test->steps[test->step_count - 1].constants, name, word);
}

static td_links build_step(td_context *context, td_graph *graph, const test_step *step, td_id input) {
    const td_op *op = td_op_find(step->op);
    td_link inputs[MOST_INPUTS] = {{op->parameters->name, input}};
    for (size_t i = 0; i < step->constants.count; i++) {
        const td_value *constant = &step->constants.items[i];
        inputs[i + 1] = (td_link){constant->name, td_graph_add_constant(context, graph, constant)};
    }
    td_links results;
    td_step described = {op, {inputs, step->constants.count + 1}, .label.name = step->op};
    if (!td_graph_add_step(context, graph, &described, &results)) {
        fail_msg("%s", context->error.message);
    }
    return results;
}

static const td_op *build(const trial *test, bool keeps_apart) {
    td_context *context = test->context;
    td_graph *graph = td_graph_new(context, "trial", SIZE_MAX);
    td_id value = td_graph_add_argument(context, graph, &(td_parameter){.name = "input"}, NULL);
    td_links results = {0};
    for (size_t i = 0; i < test->step_count; i++) {
        results = build_step(context, graph, &test->steps[i], value);
        value = results.items[0].value;
        if (i == 0 && keeps_apart) {
            assert_true(td_graph_add_result(context, graph, &(td_result){.name = "produced"}, value));
        }
    }
    for (size_t i = 0; i < results.count; i++) {
        assert_true(td_graph_add_result(context, graph, &(td_result){.name = results.items[i].name},
                                        results.items[i].value));
    }
    const td_op *op = td_graph_plan(context, graph, true);
    assert_non_null(op);
    return op;
}

static outcome run(const trial *test, const td_op *op) {
    test_host *host = test_host_of(test->context);
    td_values inputs = {0};
    add_tensor(test->context, &inputs, "input", test->argument);
    outcome end = {0};
    size_t before = host->peak = host->used;
    if (!td_op_call(test->context, op, &inputs, &end.results)) {
        end.error = test->context->error;
        test->context->error.code = TD_OK;
    }
    end.peak = host->peak - before;
    return end;
}

typedef struct {
    int failed;
    // The runs that saved most of the memory of the producer's result, and so were fused.
    int fused;
} tally;

static void compare(const trial *test, tally *counts) {
    outcome apart = run(test, build(test, true)), together = run(test, build(test, false));
    assert_int_equal(together.error.code, apart.error.code);
    assert_string_equal(together.error.message, apart.error.message);
    if (apart.error.code != TD_OK) {
        counts->failed++;
        return;
    }
    assert_int_equal(together.results.count + 1, apart.results.count);
    for (size_t i = 0; i < together.results.count; i++) {
        assert_tensors_equal(&together.results.items[i].tensor, &apart.results.items[i + 1].tensor);
    }
    // A cast between the two frees that result early, and so may save memory without any fusion.
    size_t size = td_tensor_bytes(&apart.results.items[0].tensor);
    counts->fused += test->step_count == 2 && size > 4096 && together.peak + size / 2 < apart.peak;
}

static tally run_trials(uint64_t seed, int rounds, void (*write)(trial *test)) {
    test_random random = {seed};
    tally counts = {0};
    for (int round = 0; round < rounds; round++) {
        trial test = {random_context(&random), &random, .step_count = 0};
        write(&test);
        compare(&test, &counts);
        test_context_free(test.context);
    }
    return counts;
}

// Plain numbers, a few levels that tie, or neighbours in float32 that only rounding tells apart. They may be
// subnormal or close to overflow, and a few may not be finite.
static td_tensor hard_numbers(const trial *test, td_dtype dtype, int rank, const int64_t *shape) {
    static const double scales[] = {1, 1, 1, 1, -3.7, 1e-3, 1e-42, 1e-20, 1e11, 1e38};
    static const double specials[] = {INFINITY, -INFINITY, NAN, -0.0};
    td_tensor x = random_tensor(test->context, test->random, dtype, rank, shape);
    double scale = scales[random_bits(test->random) % TD_COUNT(scales)];
    int64_t kind = random_between(test->random, 0, 3);
    for (size_t at = 0; at < x.count; at++) {
        double level = (double)random_between(test->random, -2, 2);
        double plain = (double)random_between(test->random, -999999, 999999) / 333333;
        set_float(&x, at, scale * (kind == 0 ? level : kind == 1 ? 1.5 + level * 0x1p-23 : plain));
    }
    for (int left = one_in(test, 6) ? 3 : 0; left > 0 && x.count > 0; left--) {
        set_float(&x, random_bits(test->random) % x.count,
                  specials[random_bits(test->random) % TD_COUNT(specials)]);
    }
    return x;
}

// Now and then a step between the two, which may leave the value as it is.
static void maybe_add_passage(trial *test, td_dtype dtype, int rank) {
    if (one_in(test, 6)) {
        add_step(test, "cast");
        give_word(test, "to", td_dtype_name(one_in(test, 3) ? TD_INT16 : dtype));
    } else if (one_in(test, 8)) {
        add_step(test, one_in(test, 2) ? "unsqueeze" : "squeeze");
        give_integer(test, "axes", one_in(test, 4) ? rank - 1 : 0);
    }
}

static void write_resize(trial *test) {
    static const char *const modes[] = {"linear", "linear", "linear", "linear", "cubic", "nearest"};
    static const char *const transformations[] = {"half_pixel", "align_corners", "asymmetric",
                                                  "tf_crop_and_resize"};
    test_random *random = test->random;
    td_dtype dtype = one_in(test, 6) ? random_dtype(random, TD_FLOATS) : TD_FLOAT32;
    int64_t shape[] = {random_between(random, 1, 2), random_between(random, 0, one_in(test, 2) ? 70 : 6),
                       random_between(random, 1, 7), random_between(random, 1, 20)};
    int64_t sizes[] = {random_between(random, 1, one_in(test, 4) ? 140 : 30), random_between(random, 1, 90)};
    test->argument = hard_numbers(test, dtype, 4, shape);
    add_step(test, "resize");
    give(test, "sizes", list_of(test->context, 2, sizes));
    give(test, "axes", list_of(test->context, 2, (int64_t[]){one_in(test, 15) ? 1 : 2, 3}));
    give_word(test, "mode", modes[random_bits(random) % TD_COUNT(modes)]);
    size_t transformation = random_bits(random) % TD_COUNT(transformations);
    give_word(test, "coordinate_transformation_mode", transformations[transformation]);
    if (transformation == 3) {
        double roi[] = {0.1, one_in(test, 3) ? 1 : 0.2, one_in(test, 4) ? 1.3 : 0.9, 0.7};
        give(test, "roi", tensor_of(test->context, TD_FLOAT64, 1, (int64_t[]){4}, roi));
    }
    give_integer(test, one_in(test, 2) ? "antialias" : "exclude_outside", one_in(test, 3));
    maybe_add_passage(test, dtype, 4);
    add_step(test, one_in(test, 2) ? "argmax" : "argmin");
    give_integer(test, "axis", one_in(test, 8) ? random_between(random, -5, 4) : -3);
    give_integer(test, "keepdims", one_in(test, 2));
    give_integer(test, "select_last_index", one_in(test, 2));
}

static void resize_into_an_extreme(void **state) {
    (void)state;
    tally counts = run_trials(1, 1500, write_resize);
    assert_in_range(counts.fused, 100, 1500);
    assert_in_range(counts.failed, 50, 500);
}

// Copies of a few vectors make ties among the best.
static void repeat_vectors(const trial *test, const td_tensor *table, bool is_transposed) {
    size_t count = (size_t)table->shape[!is_transposed], depth = table->count / count;
    size_t step = is_transposed ? depth : 1, stride = is_transposed ? 1 : count;
    for (size_t left = count; left > 0; left--) {
        size_t from = random_bits(test->random) % count, to = random_bits(test->random) % count;
        for (size_t k = 0; k < depth; k++) {
            ((float *)table->data)[to * step + k * stride] = ((float *)table->data)[from * step + k * stride];
        }
    }
}

// Each element lies almost half a step off its level, and the queries have the signs of those errors. The
// sketch is then as wrong as its bounds allow.
static void mislead_sketch(const trial *test, const td_tensor *table, bool is_transposed) {
    size_t count = (size_t)table->shape[!is_transposed], depth = table->count / count;
    for (size_t vector = 0; vector < count; vector++) {
        double error = one_in(test, 2) ? 0.49 : -0.49;
        for (size_t k = 0; k < depth; k++) {
            set_float(table, is_transposed ? vector * depth + k : k * count + vector,
                      k == 0 ? 127 : (double)random_between(test->random, -20, 20) + error);
        }
    }
    for (size_t at = 0; at < test->argument.count; at++) {
        set_float(&test->argument, at, at % depth != 0);
    }
}

// Vectors of one sign, whose elements are all about as large, fill the sketch's sums of 16 bits.
static void level_out(const trial *test, const td_tensor *x) {
    for (size_t at = 0; at < x->count; at++) {
        set_float(x, at, one_in(test, 4) ? 0.1 : 1 + (double)random_between(test->random, 0, 999) / 9999);
    }
}

static void write_search(trial *test) {
    test_random *random = test->random;
    bool is_transposed = one_in(test, 2), has_many_queries = one_in(test, 12);
    int64_t count = random_between(random, 4096, 4200),
            depth = random_between(random, 32, one_in(test, 12) ? 300 : 40);
    depth = has_many_queries ? 5 : depth;
    int64_t queries[] = {random_between(random, 1, 2), has_many_queries ? 600 : random_between(random, 1, 9),
                         depth + one_in(test, 20)};
    int rank = (int)random_between(random, 1 + has_many_queries, 3);
    test->argument = hard_numbers(test, TD_FLOAT32, rank, queries + 3 - rank);
    td_tensor table = hard_numbers(test, TD_FLOAT32, 2,
                                   (int64_t[]){is_transposed ? count : depth, is_transposed ? depth : count});
    if (one_in(test, 3)) {
        repeat_vectors(test, &table, is_transposed);
    } else if (one_in(test, 4)) {
        mislead_sketch(test, &table, is_transposed);
    } else if (one_in(test, 4)) {
        level_out(test, &table);
        level_out(test, &test->argument);
    }
    add_step(test, "matmul");
    give(test, "b", table);
    give_integer(test, "trans_b", is_transposed);
    maybe_add_passage(test, TD_FLOAT32, rank);
    add_step(test, "top_k");
    bool is_odd = !has_many_queries && one_in(test, 8);
    give_integer(test, "k", is_odd ? (count + 1) * one_in(test, 2) : random_between(random, 1, 18));
    give_integer(test, "axis", one_in(test, 12) ? 0 : -1);
    give_integer(test, "largest", !one_in(test, 3));
    give_integer(test, "allow_fewer", one_in(test, 2));
}

static void matmul_into_top_k(void **state) {
    (void)state;
    tally counts = run_trials(2, 200, write_search);
    assert_in_range(counts.fused, 6, 200);
    assert_in_range(counts.failed, 5, 70);
}

static td_tensor random_files(const trial *test) {
    td_context *context = test->context;
    int64_t count = random_between(test->random, 1, 2);
    size_t height = (size_t)random_between(test->random, 1, 200),
           width = (size_t)random_between(test->random, 1, 200);
    td_tensor files;
    assert_true(td_tensor_new(context, TD_STRING, count > 1 || one_in(test, 4), &count, &files));
    td_string *records = td_allocate(context, files.count, sizeof *records);
    for (size_t i = 0; i < files.count; i++) {
        image_kind kind = image_kinds[random_bits(test->random) % image_kind_count];
        kind.orientation = (int)random_between(test->random, 0, count > 1 ? 4 : 8);
        records[i] = image_sample_of(context, kind, height + one_in(test, 8), width).file;
        records[i].size -= one_in(test, 12) ? records[i].size / 4 : 0;
        ((const td_string **)files.data)[i] = &records[i];
    }
    return files.rank == 0 && one_in(test, 3)
               ? tensor_of(context, TD_UINT8, 1, (int64_t[]){(int64_t)records->size}, records->data)
               : files;
}

static void write_decode(trial *test) {
    static const char *const filters[] = {"nearest", "bilinear", "bicubic", "lanczos"};
    test_random *random = test->random;
    test->argument = random_files(test);
    add_step(test, "decode_image");
    give_word(test, "mode", one_in(test, 10) ? "bgr" : "rgb");
    give_integer(test, "exif", !one_in(test, 6));
    if (one_in(test, 10)) {
        give_integer(test, "background", 200);
    }
    maybe_add_passage(test, TD_UINT8, 3);
    bool is_letterbox = one_in(test, 3);
    add_step(test, is_letterbox ? "letterbox" : "resize_image");
    int64_t size[] = {random_between(random, 0, 30), random_between(random, 1, 60)};
    give(test, "size", list_of(test->context, 1 + one_in(test, 2), size));
    if (!is_letterbox) {
        give_word(test, "filter", filters[random_bits(random) % TD_COUNT(filters)]);
        give_word(test, "like", one_in(test, 2) ? "pillow" : "opencv");
        give_integer(test, "draft", one_in(test, 2));
        if (one_in(test, 2)) {
            give_integer(test, "crop", random_between(random, 1, 30));
        }
    }
}

static void decoding_into_resizing(void **state) {
    (void)state;
    tally counts = run_trials(3, 400, write_decode);
    assert_in_range(counts.fused, 40, 400);
    assert_in_range(counts.failed, 20, 200);
}

// Each allocation of a fused run fails in turn. The first is the test's own list of inputs.
static void fail_each_allocation(trial *test) {
    const td_op *op = build(test, false);
    test_host *host = test_host_of(test->context);
    for (size_t number = 2;; number++) {
        host->fail_at = host->allocations + number;
        outcome end = run(test, op);
        if (host->allocations < host->fail_at) {
            assert_true(end.error.code == TD_OK && number > 5);
            return;
        }
        assert_int_equal(end.error.code, TD_OVERLOADED);
    }
}

static td_tensor plain_numbers(const trial *test, int rank, const int64_t *shape) {
    td_tensor x = random_tensor(test->context, test->random, TD_FLOAT32, rank, shape);
    for (size_t at = 0; at < x.count; at++) {
        set_float(&x, at, (double)random_between(test->random, -9999, 9999));
    }
    return x;
}

static void a_fused_resize_reports_a_lack_of_memory(void **state) {
    trial test = {*state, &(test_random){4}, .step_count = 0};
    test.argument = plain_numbers(&test, 3, (int64_t[]){3, 4, 4});
    set_float(&test.argument, 0, NAN);
    add_step(&test, "resize");
    give(&test, "sizes", list_of(test.context, 3, (int64_t[]){3, 100, 9}));
    give_word(&test, "mode", "linear");
    add_step(&test, "argmax");
    fail_each_allocation(&test);
}

static void a_fused_search_reports_a_lack_of_memory(void **state) {
    trial test = {*state, &(test_random){5}, .step_count = 0};
    test.argument = plain_numbers(&test, 2, (int64_t[]){2, 32});
    add_step(&test, "matmul");
    give(&test, "b", plain_numbers(&test, 2, (int64_t[]){32, 4096}));
    add_step(&test, "top_k");
    give_integer(&test, "k", 3);
    fail_each_allocation(&test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resize_into_an_extreme),
        cmocka_unit_test(matmul_into_top_k),
        cmocka_unit_test(decoding_into_resizing),
        context_test(a_fused_resize_reports_a_lack_of_memory),
        context_test(a_fused_search_reports_a_lack_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
