#include "tests/unit/support/support.h"

#define OP "sparse_from_edges"

static td_values random_graph(td_context *context, test_random *random, int64_t nodes, int64_t count) {
    td_tensor edges = random_tensor(context, random, TD_INT64, 2, (int64_t[]){2, count});
    for (size_t at = 0; at < edges.count; at++) {
        ((int64_t *)edges.data)[at] = random_between(random, 0, nodes - 1);
    }
    td_values inputs = {0};
    add_tensor(context, &inputs, "edge_index", edges);
    add_tensor(context, &inputs, "nodes", integer_of(context, nodes));
    return inputs;
}

static void check(test_random *random, int64_t nodes, int64_t count, bool is_undirected, bool has_loops) {
    td_context *context = random_context(random);
    td_values inputs = random_graph(context, random, nodes, count), dense = {0};
    add_tensor(context, &inputs, "undirected", integer_of(context, is_undirected));
    add_tensor(context, &inputs, "self_loops", integer_of(context, has_loops));
    const int64_t *from = inputs.items->tensor.data, *to = from + count;
    float *matrix = td_allocate_zeroed(context, nodes * nodes, sizeof *matrix);
    assert_non_null(matrix);
    for (int64_t edge = 0; edge < count; edge++) {
        matrix[from[edge] * nodes + to[edge]] = 1;
        if (is_undirected) {
            matrix[to[edge] * nodes + from[edge]] = 1;
        }
    }
    for (int64_t node = 0; has_loops && node < nodes; node++) {
        matrix[node * nodes + node] = 1;
    }
    add_tensor(context, &dense, "x", tensor_of(context, TD_FLOAT32, 2, (int64_t[]){nodes, nodes}, matrix));
    td_values expected = call_op(context, "sparse_from_dense", &dense),
              actual = call_op(context, OP, &inputs);
    assert_int_equal(actual.count, expected.count);
    for (size_t i = 0; i < expected.count; i++) {
        assert_tensors_equal(&actual.items[i].tensor, &expected.items[i].tensor);
    }
    test_context_free(context);
}

static void matches_a_dense_matrix(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 200; round++) {
        int64_t nodes = random_between(&random, 0, 20);
        check(&random, nodes, random_between(&random, 0, 3 * nodes), round & 1, round & 2);
    }
    check(&random, 500, 70000, true, true);
}

static void fails_cleanly_when_cancelled_or_out_of_memory(void **state) {
    td_context *context = *state;
    td_values inputs = random_graph(context, &(test_random){2}, 9, 40);
    test_host *host = test_host_of(context);
    size_t before = host->allocations;
    (void)call_op(context, OP, &inputs);
    for (size_t left = host->allocations - before; left > 0; left--) {
        host->fail_at = host->allocations + left;
        assert_op_fails(context, OP, &inputs, TD_OVERLOADED, "");
    }
    context->cancel = TD_OVERLOADED;
    assert_op_fails(context, OP, &inputs, TD_OVERLOADED, "cancelled");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_a_dense_matrix),
        context_test(fails_cleanly_when_cancelled_or_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
