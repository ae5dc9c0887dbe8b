// The declared dtypes and shapes of a graph's arguments and results.
#include "ops/core/bind.h"
#include "ops/graph/graph.h"
#include "tensord/image_files.h"

#include <inttypes.h>
#include <string.h>

static bool number_size(td_context *context, td_graph *graph, const char *name, uint32_t *number) {
    for (*number = 0; *number < graph->size_names.count; ++*number) {
        const char *known = graph->size_names.items[*number];
        if (known && strcmp(known, name) == 0) {
            return true;
        }
    }
    return td_keep_going(context) && GRAPH_APPEND(context, graph->size_names, name);
}

void td_graph_relax_shapes(td_graph *graph) {
    graph->has_relaxed_shapes = true;
}

bool graph_declare(td_context *context, td_graph *graph, graph_signature declared, graph_node *pattern) {
    const td_declared_shape *shape = declared.shape;
    shape = shape && shape->rank == 0 && graph->has_relaxed_shapes ? NULL : shape;
    if (!declared.dtypes && !shape) {
        return true;
    }
    graph_signature *signature = td_allocate(context, 1, sizeof *signature);
    if (!signature) {
        return false;
    }
    *signature = declared;
    signature->shape = shape;
    signature->compares_names = !graph->has_relaxed_shapes;
    pattern->signature = signature;
    for (int axis = 0; shape && signature->compares_names && axis < shape->rank; axis++) {
        const char *size_name = shape->sizes[axis].name;
        if (size_name && !number_size(context, graph, size_name, &signature->named_sizes[axis])) {
            return false;
        }
    }
    return true;
}

static td_dtype declared_dtype(const graph_signature *signature) {
    return (td_dtype)__builtin_ctz(signature->dtypes);
}

static void append_declared(td_error *error, const graph_signature *signature) {
    const td_declared_shape *shape = signature->shape;
    if (signature->is_image) {
        td_error_append(
            error,
            "an image (a JPEG, PNG or WebP file, or integers from 0 to 255 as [H,W], [H,W,C] or [N,H,W,C] "
            "with 1 to %d channels)",
            TD_IMAGE_MAX_CHANNELS);
        return;
    }
    td_error_append(error, "%s%s", signature->dtypes ? td_dtype_name(declared_dtype(signature)) : "of shape",
                    shape ? " [" : "");
    for (int axis = 0; shape && axis < shape->rank; axis++) {
        td_declared_size size = shape->sizes[axis];
        td_error_append(error, "%s", axis ? "," : "");
        if (size.size == TD_ANY_SIZE) {
            td_error_append(error, "%.64s", size.name ? size.name : "any");
        } else {
            td_error_append(error, "%" PRId64, size.size);
        }
    }
    td_error_append(error, "%s", shape ? "]" : "");
}

static bool refuse(td_context *context, const graph_signature *signature, const char *name,
                   const td_value *value) {
    td_error *error = &context->error;
    td_error_set(error, TD_INVALID_ARGUMENT, "%s%.64s must be ", signature->is_result ? "the result " : "",
                 name);
    append_declared(error, signature);
    if (value->word) {
        td_error_append(error, ", but is the text \"%.64s\"", value->word);
    } else {
        td_error_append(error, ", but is %s %s",
                        td_value_is_untyped(value) ? "of shape" : td_dtype_name(value->tensor.dtype),
                        td_tensor_shape_text(&value->tensor).text);
    }
    return false;
}

// Some clients cannot send rank 0, and some send every list as a column.
static bool stands_for_rank(const td_tensor *tensor, int rank) {
    bool is_column = tensor->rank == 2 && tensor->shape[1] == 1;
    return rank == 0 ? bind_is_list(tensor) && tensor->count == 1
                     : rank == 1 && (tensor->rank == 0 || is_column);
}

static bool check_sizes(td_context *context, const graph_signature *signature, const char *name,
                        const int64_t *shape, named_size *sizes, const td_value *value) {
    for (int axis = 0; axis < signature->shape->rank; axis++) {
        td_declared_size declared = signature->shape->sizes[axis];
        if (declared.size != TD_ANY_SIZE && declared.size != shape[axis]) {
            return refuse(context, signature, name, value);
        }
        named_size *known =
            declared.name && sizes && signature->compares_names ? &sizes[signature->named_sizes[axis]] : NULL;
        if (known && !known->source) {
            *known = (named_size){shape[axis], name};
        } else if (known && known->size != shape[axis]) {
            refuse(context, signature, name, value);
            td_error_append(&context->error, "; %.64s is %" PRId64 " in %.64s", declared.name, known->size,
                            known->source);
            return false;
        }
    }
    return true;
}

static bool holds_files(const td_value *value) {
    return bind_holds_text(value) || td_image_files_are_bytes(&value->tensor);
}

static bool read_files(td_context *context, const char *name, const td_value *value, td_tensor *files) {
    if (bind_holds_text(value)) {
        return bind_read_as(context, name, value, TD_STRING, files) &&
               td_image_files_read(context, name, files, files);
    }
    td_retain(value->tensor.buffer);
    return td_image_files_from_bytes(context, &value->tensor, files);
}

// Files become the value that an image in the body is, so every step sees the same however they came. Such a
// value changes when it is read, and so is never a constant.
static bool fit_image(td_context *context, const graph_signature *signature, const char *name, bool is_in_run,
                      td_value *value) {
    if (holds_files(value)) {
        td_tensor files;
        if (!read_files(context, name, value, &files)) {
            return false;
        }
        if (is_in_run && !td_image_files_defer(context, &files, value)) {
            td_error_prefix(&context->error, "%.64s", name);
            return false;
        }
        return true;
    }
    if (!td_image_is_pixel_shape(&value->tensor) ||
        !(td_dtype_in(value->tensor.dtype, TD_INTEGERS) || td_value_is_untyped(value))) {
        return refuse(context, signature, name, value);
    }
    if (td_value_files(value)) {
        return true;
    }
    const td_value numbers = *value;
    *value = (td_value){0};
    return bind_read_as(context, name, &numbers, TD_UINT8, &value->tensor);
}

// A signature of strings, or of a list of bytes as ONNX's ImageDecoder takes, means the file itself.
static void undo_image(const graph_signature *signature, td_value *value) {
    const td_tensor *files = td_value_files(value);
    if (signature->dtypes == TD_SET(TD_STRING)) {
        *value = (td_value){.tensor = *files};
    } else if (signature->dtypes == TD_SET(TD_UINT8) && signature->shape && signature->shape->rank == 1 &&
               files->rank == 0) {
        td_string file = td_string_at(files, 0);
        *value =
            (td_value){.tensor = {TD_UINT8, 1, file.size, (void *)file.data, NULL, {(int64_t)file.size}}};
    }
}

static bool fit_tensor(td_context *context, const graph_signature *signature, const char *name,
                       named_size *sizes, td_value *value) {
    if (value->word && (!signature->dtypes || signature->dtypes == TD_SET(TD_STRING))) {
        td_value string = {0};
        if (!bind_read_as(context, name, value, TD_STRING, &string.tensor)) {
            return false;
        }
        *value = string;
    }
    const td_tensor *given = &value->tensor;
    td_dtype dtype = signature->dtypes ? declared_dtype(signature) : given->dtype;
    int rank = signature->shape ? signature->shape->rank : given->rank;
    bool changes_rank = rank != given->rank;
    if (value->word || (dtype != given->dtype && !td_value_is_untyped(value)) ||
        (changes_rank && (signature->is_result || !stands_for_rank(given, rank)))) {
        return refuse(context, signature, name, value);
    }
    const int64_t length = (int64_t)given->count;
    if (signature->shape &&
        !check_sizes(context, signature, name, changes_rank ? &length : given->shape, sizes, value)) {
        return false;
    }
    if (!signature->dtypes && !changes_rank) {
        return true;
    }
    td_value fitted = {.untyped = !signature->dtypes && td_value_is_untyped(value)};
    if (!bind_view_as(context, name, value, dtype, &fitted.tensor) ||
        (changes_rank && !td_tensor_describe(context, dtype, rank, &length, &fitted.tensor))) {
        return false;
    }
    *value = fitted;
    return true;
}

bool graph_fit(td_context *context, const graph_signature *signature, const char *name, named_size *sizes,
               td_value *value) {
    if (!td_value_is_filled(value)) {
        return true;
    }
    if (signature->is_image) {
        return fit_image(context, signature, name, sizes != NULL, value);
    }
    if (td_value_files(value) && !signature->is_result) {
        undo_image(signature, value);
    }
    return fit_tensor(context, signature, name, sizes, value);
}

bool graph_fits_in_run(const graph_signature *signature) {
    const td_declared_shape *shape = signature->shape;
    for (int axis = 0; shape && signature->compares_names && axis < shape->rank; axis++) {
        if (shape->sizes[axis].name) {
            return true;
        }
    }
    return signature->is_image;
}

static td_id add_check(td_context *context, td_graph *graph, const graph_node *pattern, td_id value) {
    graph_node node = *pattern;
    node.kind = NODE_SIGNATURE;
    node.operand_count = node.result_count = 1;
    node.operands = td_allocate(context, 1, sizeof *node.operands);
    if (!node.operands) {
        return 0;
    }
    *node.operands = (graph_operand){
        .value = value, .name = pattern->operands ? pattern->operands->name : pattern->signature->name};
    return graph_add_node(context, graph, node);
}

// A constant is fitted now, and stays constant. A run must still learn the named sizes that it has.
td_id graph_add_signature(td_context *context, td_graph *graph, const graph_node *pattern, td_id value) {
    const td_value *constant = graph->values.items[value].constant;
    if (!constant) {
        return add_check(context, graph, pattern, value);
    }
    td_value fitted = *constant;
    if (!graph_fit(context, pattern->signature, pattern->signature->name, NULL, &fitted)) {
        return 0;
    }
    value = td_graph_add_constant(context, graph, &fitted);
    if (value && pattern->signature->is_image) {
        return holds_files(&fitted) ? add_check(context, graph, pattern, value) : value;
    }
    return value && (!graph_fits_in_run(pattern->signature) || add_check(context, graph, pattern, value))
               ? value
               : 0;
}

td_id td_graph_check_result(td_context *context, td_graph *graph, const td_result *declared, td_id value) {
    graph_node check = {0};
    const graph_signature signature = {
        .name = declared->name, .is_result = true, .dtypes = declared->dtypes, .shape = declared->shape};
    if (!graph_declare(context, graph, signature, &check)) {
        return 0;
    }
    return check.signature ? graph_add_signature(context, graph, &check, value) : value;
}
