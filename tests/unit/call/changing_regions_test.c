// Every op's example, scaled up in a region that a thread rewrites and shrinks meanwhile. The garbage in
// fresh memory stands for another request's bytes.
#include "server/formats/format.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/regions.h"
#include "tests/unit/support/support.h"

#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define SCALED_BYTES ((size_t)96 << 10)
#define INPUT_BYTES ((size_t)1 << 20)
#define OUTPUT_BYTES ((size_t)1 << 20)
#define ROUNDS 6

typedef struct {
    int file;
    bool shrinks;
    test_random random;
    // For the changes that the job's host makes, and the host that it stands in front of.
    test_random host_random;
    const td_host *host;
    atomic_bool has_begun, must_stop;
    size_t used;
    uint8_t inputs[INPUT_BYTES];
} client;

static client the_client = {.random = {15}, .host_random = {16}};

// Zeros and moved elements change counts, orders and indices, yet mostly pass an op's checks.
static void change(const client *self, test_random *random) {
    static const uint8_t zeros[INPUT_BYTES];
    int64_t choice = random_between(random, 0, 15);
    size_t at = (size_t)random_between(random, 0, (int64_t)self->used) / 8 * 8;
    size_t size = (size_t)random_between(random, 0, (int64_t)(self->used - at)) / 8 * 8;
    uint64_t noise = random_bits(random);
    if (choice == 0 && self->shrinks) {
        (void)!ftruncate(self->file, (off_t)at);
    } else if (choice == 1) {
        (void)!pwrite(self->file, &noise, sizeof noise, (off_t)at);
    } else {
        (void)!pwrite(self->file, choice < 9 ? zeros : self->inputs + (choice < 11 ? 0 : at), size,
                      (off_t)at);
    }
}

static void *meddle(void *argument) {
    client *self = argument;
    for (self->has_begun = true; !self->must_stop;) {
        change(self, &self->random);
    }
    return NULL;
}

// A busy machine may not run the thread in time. An op allocates between its passes, so this always hits.
static void *change_and_allocate(td_context *context, size_t size) {
    if (context->shared && !the_client.must_stop) {
        change(&the_client, &the_client.host_random);
    }
    return the_client.host->allocate(context, size);
}

static json_t *span_of(size_t offset, size_t size) {
    return json_pack("{ss sI sI}", "shared_memory_region", "r", "shared_memory_offset", (json_int_t)offset,
                     "shared_memory_byte_size", (json_int_t)size);
}

// The tensor, repeated along its first axis.
static json_t *place_input(client *self, const char *name, const td_tensor *tensor, size_t repeats) {
    size_t size = td_tensor_bytes(tensor), start = self->used;
    repeats = tensor->rank > 0 && start + repeats * size <= INPUT_BYTES / 2 ? repeats : 1;
    for (size_t i = 0; i < repeats; i++) {
        memcpy(self->inputs + start + i * size, tensor->data, size);
    }
    self->used += td_piece_count(repeats * size, TD_ALIGNMENT) * TD_ALIGNMENT;
    json_t *shape = json_array();
    for (int axis = 0; axis < tensor->rank; axis++) {
        json_array_append_new(shape, json_integer(tensor->shape[axis] * (axis == 0 ? (int64_t)repeats : 1)));
    }
    return json_pack("{ss ss so so}", "name", name, "datatype", td_dtype_protocol_name(tensor->dtype),
                     "shape", shape, "parameters", span_of(start, repeats * size));
}

static bool read_as_tensor(td_context *context, const td_op *op, const td_value *value, td_tensor *tensor) {
    const td_parameter *parameter = td_op_parameter(op, value->name);
    if (!parameter || value->word || value->tensor.dtype == TD_STRING ||
        (parameter->kind != TD_TENSOR && parameter->kind != TD_TENSORS && parameter->kind != TD_ANYTHING)) {
        return false;
    }
    assert_true(td_value_read(context, value, tensor));
    return td_dtype_in(tensor->dtype, td_parameter_dtypes(parameter)) ||
           td_tensor_convert_untyped(context, value->name, tensor, TD_FLOAT64, tensor);
}

// The example's tensors become inputs, of which the first `scaled` grow, and the rest of it parameters.
static json_t *request_for(td_context *context, client *self, const td_op *op, size_t scaled) {
    decoder in = {.context = context, .op = op, .max_body = INPUT_BYTES, .unpack_allowance = INPUT_BYTES};
    assert_true(format_json.decode(&in, span_of_text(op->example_request, strlen(op->example_request))));
    json_t *inputs = json_array(), *parameters = json_loads(op->example_request, 0, NULL);
    size_t repeats = 0;
    self->used = 0;
    for (size_t i = 0; i < in.values.count; i++) {
        td_tensor tensor;
        const char *name = in.values.items[i].name;
        if (read_as_tensor(context, op, &in.values.items[i], &tensor)) {
            repeats = repeats ? repeats : SCALED_BYTES / TD_MAX(td_tensor_bytes(&tensor), 8);
            json_array_append_new(
                inputs, place_input(self, name, &tensor, json_array_size(inputs) < scaled ? repeats : 1));
            json_object_del(parameters, name);
        }
    }
    json_object_set_new(parameters, "binary_data_output", json_true());
    return json_pack("{so so}", "inputs", inputs, "parameters", parameters);
}

static void assert_no_garbage(td_context *context, const td_op *op, const void *bytes, size_t size) {
    const void *garbage = td_allocate(context, 8, 1);
    if (memmem(bytes, size, garbage, 8)) {
        fail_msg("%s shows memory that it never wrote", op->name);
    }
}

static bool run_once(client *self, const td_op *op, const json_t *request, bool meddles) {
    td_context *job = random_context(&self->random);
    test_host_of(job)->limit = (size_t)16 << 20;
    self->file = region_file(job, "r", INPUT_BYTES + OUTPUT_BYTES);
    assert_int_equal(pwrite(self->file, self->inputs, self->used, 0), self->used);
    char *body = json_dumps(request, 0);
    pthread_t thread;
    self->has_begun = false;
    self->must_stop = !meddles;
    assert_int_equal(pthread_create(&thread, NULL, meddle, self), 0);
    while (!self->has_begun) {
        sched_yield();
    }
    reply out;
    self->host = job->host;
    td_host host = *job->host;
    host.allocate = change_and_allocate;
    job->host = &host;
    bool done = call_with_regions(job, op, body, &out);
    self->must_stop = true;
    pthread_join(thread, NULL);
    assert_true(done || td_code_status(job->error.code) < 500);
    test_host_of(job)->limit = SIZE_MAX;
    if (done) {
        assert_no_garbage(job, op, reply_as_text(job, &out), out.size);
    }
    if (json_object_get(request, "outputs")) {
        static uint8_t region[INPUT_BYTES + OUTPUT_BYTES];
        assert_no_garbage(job, op, region, (size_t)pread(self->file, region, sizeof region, 0));
    }
    free(body);
    close(self->file);
    test_context_free(job);
    return done;
}

// The last two rounds have an output in the region: over the inputs, and beside them.
static void run_rounds(client *self, const td_op *op, json_t *request) {
    for (int round = 0; round < ROUNDS; round++) {
        self->shrinks = random_between(&self->random, 0, 3) == 0;
        if (round >= ROUNDS - 2) {
            json_object_set_new(request, "outputs",
                                json_pack("[{ss so}]", "name", op->results->name, "parameters",
                                          span_of(round == ROUNDS - 1 ? INPUT_BYTES : 64, OUTPUT_BYTES)));
        }
        (void)run_once(self, op, request, true);
    }
}

static void a_client_spoils_only_its_own_answer(void **state) {
    client *self = &the_client;
    static const size_t choices[] = {SIZE_MAX, 2, 1, 0};
    size_t op_count = 0, scaled_count = 0;
    for (const td_op *const *op = td_ops; *op; op++, op_count++) {
        bool runs = false;
        for (size_t i = 0; !runs && i < TD_COUNT(choices); i++) {
            json_t *request = request_for(*state, self, *op, choices[i]);
            runs = run_once(self, *op, request, false);
            if (runs) {
                scaled_count += self->used > SCALED_BYTES / 16;
                run_rounds(self, *op, request);
            }
            json_decref(request);
        }
    }
    print_message("%zu of %zu ops ran scaled up\n", scaled_count, op_count);
    assert_true(scaled_count > op_count * 2 / 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {context_test(a_client_spoils_only_its_own_answer)};
    return cmocka_run_group_tests(tests, regions_set_up, regions_tear_down);
}
