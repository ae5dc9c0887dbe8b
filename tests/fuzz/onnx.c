// The ONNX reader, and the graphs that it builds. The input is a file, whose arguments get small tensors.
#include "server/catalogue/onnx/onnx.h"
#include "tensord/scalar.h"
#include "tensord/strings.h"
#include "tests/fuzz/support/requests.h"
#include "tests/unit/support/onnx_files.h"

#define MOST_BYTES ((size_t)2 << 20)
#define OPEN_SIZE 2

static bool make_argument(td_context *context, const td_parameter *parameter, td_tensor *tensor) {
    td_dtype dtype = parameter->dtypes ? (td_dtype)__builtin_ctz(parameter->dtypes) : TD_FLOAT32;
    int64_t shape[TD_MAX_RANK];
    int rank = parameter->shape ? parameter->shape->rank : 1;
    for (int axis = 0; axis < rank; axis++) {
        int64_t size = parameter->shape ? parameter->shape->sizes[axis].size : TD_ANY_SIZE;
        shape[axis] = size != TD_ANY_SIZE ? size : dtype == TD_BOOL ? 1 : OPEN_SIZE;
    }
    if (!td_tensor_new(context, dtype, rank, shape, tensor)) {
        return false;
    }
    memset(tensor->data, 0, td_tensor_bytes(tensor));
    for (size_t at = 0; dtype != TD_STRING && at < TD_MIN(tensor->count, 64); at++) {
        if (td_dtype_in(dtype, TD_FLOATS)) {
            td_store_float(dtype, tensor->data, at, (double)(at % 5 + 1) / 2);
        } else {
            (void)td_store_whole(dtype, tensor->data, at, (at + 1) % 2);
        }
    }
    return true;
}

static bool run(td_context *context, byte_span file, bool is_shared, td_values *results) {
    test_host_of(context)->limit = MOST_BYTES;
    const td_op *op = onnx_read(context, "g", file, &(definition_sources){.is_shared = is_shared});
    td_values inputs = {0};
    bool is_ready = op != NULL;
    for (size_t i = 0; is_ready && op->parameters[i].name; i++) {
        if (!op->parameters[i].optional) {
            td_value *input = td_values_add(context, &inputs, op->parameters[i].name);
            is_ready = input && make_argument(context, &op->parameters[i], &input->tensor);
        }
    }
    bool has_run = is_ready && td_op_call(context, op, &inputs, results);
    const td_error *error = &context->error;
    fuzz_require(has_run ? error->code == TD_OK : td_code_status(error->code) / 100 == 4 && error->message[0],
                 "it ended with the code %s and the message \"%s\"", td_code_name(error->code),
                 error->message);
    return has_run;
}

static bool tensors_equal(const td_tensor *a, const td_tensor *b) {
    if (a->dtype != b->dtype || a->rank != b->rank ||
        memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) != 0) {
        return false;
    }
    for (size_t at = 0; a->dtype == TD_STRING && at < a->count; at++) {
        td_string one = td_string_at(a, at), other = td_string_at(b, at);
        if (one.size != other.size || memcmp(one.data, other.data, one.size) != 0) {
            return false;
        }
    }
    return a->dtype == TD_STRING || memcmp(a->data, b->data, td_tensor_bytes(a)) == 0;
}

void fuzz_one(byte_span input) {
    td_context *posted = test_context_new(true, 1), *shared = test_context_new(true, 1);
    td_values plain = {0}, folded = {0};
    bool ran_posted = run(posted, input, false, &plain), ran_shared = run(shared, input, true, &folded);
    if (posted->error.code != TD_TOO_LARGE && shared->error.code != TD_TOO_LARGE) {
        fuzz_require(ran_posted == ran_shared && plain.count == folded.count,
                     "folding turned \"%s\" into \"%s\"", posted->error.message, shared->error.message);
        for (size_t i = 0; ran_posted && i < plain.count; i++) {
            fuzz_require(tensors_equal(&plain.items[i].tensor, &folded.items[i].tensor), "folding changed %s",
                         plain.items[i].name);
        }
    }
    test_context_free(shared);
    test_context_free(posted);
}

void fuzz_write_seeds(void) {
    td_context *context = test_context_new(false, 1);
    for (const onnx_example *example = onnx_examples; example->model; example++) {
        seed_add(protobuf_of(context, example->model), "%s", "");
    }
    test_context_free(context);
}
