#include "ops/core/bind.h"
#include "tensord/image_files.h"
#include "tensord/shared.h"

#include <string.h>

// One tensor of an argument, under the name that errors give it.
typedef struct {
    const char *name;
    const td_value *value;
} operand;

// What the TD_SHARED_DTYPE arguments say about their dtype.
typedef struct {
    operand typed;
    operand untyped_float;
    // The widest that an untyped operand with elements suggests, or TD_DTYPE_COUNT.
    td_dtype suggested;
    td_dtype_set allowed;
    bool has_word;
} votes;

static size_t operand_count(const td_parameter *parameter, const td_argument *argument) {
    return bind_takes_many(parameter) ? argument->values.count : argument->present;
}

static operand operand_at(const td_parameter *parameter, const td_argument *argument, size_t at) {
    return bind_takes_many(parameter)
               ? (operand){argument->values.items[at].name, &argument->values.items[at]}
               : (operand){argument->name, argument->value};
}

bool bind_read_as(td_context *context, const char *name, const td_value *value, td_dtype dtype,
                  td_tensor *tensor) {
    if (value->word && dtype == TD_STRING) {
        return td_strings_of_word(context, value->word, value->tensor.rank, tensor);
    }
    if (value->word) {
        return td_invalid(context, "%.64s must be a tensor, not the text \"%.64s\"", name, value->word);
    }
    if (value->literal) {
        return value->literal->read(context, value->literal, name, dtype, tensor);
    }
    td_tensor copy;
    const td_tensor *given = td_is_shared(context, &value->tensor) ? &copy : &value->tensor;
    if (given == &copy && !td_tensor_copy(context, &value->tensor, &copy)) {
        return false;
    }
    if (given->dtype == dtype) {
        *tensor = *given;
        return true;
    }
    return value->untyped ? td_tensor_convert_untyped(context, name, given, dtype, tensor)
                          : td_tensor_convert(context, name, given, dtype, tensor);
}

bool bind_view_as(td_context *context, const char *name, const td_value *value, td_dtype dtype,
                  td_tensor *tensor) {
    if (value->word || value->literal || value->tensor.dtype != dtype) {
        return bind_read_as(context, name, value, dtype, tensor);
    }
    *tensor = value->tensor;
    return true;
}

bool td_value_read(td_context *context, const td_value *value, td_tensor *tensor) {
    return bind_read_as(context, value->name, value, value->word ? TD_STRING : value->tensor.dtype, tensor);
}

td_dtype bind_nearest_allowed(td_dtype suggested, td_dtype_set allowed) {
    if (!allowed || td_dtype_in(suggested, allowed)) {
        return suggested;
    }
    return td_dtype_in(TD_INT64, allowed) ? TD_INT64 : (td_dtype)(31 - __builtin_clz(allowed));
}

static bool check_allowed(td_context *context, operand given, td_dtype_set allowed) {
    if (td_dtype_in(given.value->tensor.dtype, allowed)) {
        return true;
    }
    if (given.value->tensor.dtype == TD_STRING) {
        return td_invalid(context, "%s is string but must be %s; write numbers and booleans without quotes",
                          given.name, td_dtype_set_text(allowed).text);
    }
    return td_invalid(context, "%s is %s but must be %s; convert it with cast", given.name,
                      td_dtype_name(given.value->tensor.dtype), td_dtype_set_text(allowed).text);
}

static bool vote(td_context *context, operand given, votes *all) {
    const td_value *value = given.value;
    td_dtype dtype = value->tensor.dtype;
    all->has_word |= value->word != NULL;
    if (value->word || (td_value_is_untyped(value) && value->tensor.count == 0)) {
        return true;
    }
    if (td_value_is_untyped(value)) {
        // bool, int64, uint64 and float64 stand in the order in which they promote.
        all->suggested = all->suggested == TD_DTYPE_COUNT ? dtype : TD_MAX(all->suggested, dtype);
        all->untyped_float = dtype == TD_FLOAT64 ? given : all->untyped_float;
        return true;
    }
    if (all->typed.value && all->typed.value->tensor.dtype != dtype) {
        td_dtype other = all->typed.value->tensor.dtype;
        return td_invalid(context, "%s is %s but %s is %s%s", all->typed.name, td_dtype_name(other),
                          given.name, td_dtype_name(dtype),
                          dtype == TD_STRING || other == TD_STRING ? "" : "; convert one with cast");
    }
    all->typed = given;
    return true;
}

static bool collect_votes(td_context *context, const td_op *op, const td_argument *arguments, votes *all) {
    for (size_t i = 0; op->parameters[i].name; i++) {
        const td_parameter *parameter = &op->parameters[i];
        // A bound is an operand to untyped numbers, and promotes them.
        bool is_bound =
            parameter->typing == TD_FOLLOWS_DTYPE && (op->flags & TD_COMPARES) && !all->typed.value;
        if (!(parameter->typing == TD_SHARED_DTYPE || is_bound) || !arguments[i].present) {
            continue;
        }
        all->allowed |= parameter->dtypes;
        for (size_t at = 0; at < operand_count(parameter, &arguments[i]); at++) {
            if (!vote(context, operand_at(parameter, &arguments[i], at), all)) {
                return false;
            }
        }
    }
    return true;
}

static bool settle_shared_dtype(td_context *context, const td_op *op, const td_argument *arguments,
                                td_dtype *dtype) {
    votes all = {.suggested = TD_DTYPE_COUNT};
    if (!collect_votes(context, op, arguments, &all)) {
        return false;
    }
    all.allowed = all.allowed ? all.allowed : TD_NUMERIC;
    if (!all.typed.value && all.has_word && td_dtype_in(TD_STRING, all.allowed)) {
        *dtype = TD_STRING;
        return true;
    }
    if (!all.typed.value) {
        bool floats = all.suggested == TD_DTYPE_COUNT || (op->flags & TD_PREFERS_FLOAT);
        *dtype = bind_nearest_allowed(floats ? TD_FLOAT64 : all.suggested, all.allowed);
        return true;
    }
    *dtype = all.typed.value->tensor.dtype;
    if ((op->flags & TD_ARITHMETIC) && all.untyped_float.value && td_dtype_in(*dtype, TD_INTEGERS)) {
        return td_invalid(context,
                          "%s is written as a float but %s is %s; convert %s with cast, or write integers",
                          all.untyped_float.name, all.typed.name, td_dtype_name(*dtype), all.typed.name);
    }
    return check_allowed(context, all.typed, all.allowed);
}

// A fill that is written as an integer must not be rounded, as reading it straight into a float would.
static bool read_follower(td_context *context, operand given, td_dtype dtype, td_tensor *tensor) {
    td_dtype written = given.value->tensor.dtype;
    if (td_value_is_untyped(given.value) && td_dtype_in(written, TD_INTEGERS) &&
        td_dtype_in(dtype, TD_FLOATS)) {
        if (bind_read_as(context, given.name, given.value, written, tensor)) {
            return td_tensor_convert(context, given.name, tensor, dtype, tensor);
        }
        if (context->error.code != TD_INVALID_ARGUMENT) {
            return false;
        }
        context->error.code = TD_OK; // Beyond 64 bits, as JavaScript writes 1e20: a float after all.
    }
    return bind_read_as(context, given.name, given.value, dtype, tensor);
}

static bool read_image_files(td_context *context, operand given, td_tensor *files) {
    const td_tensor *undecoded = td_value_files(given.value);
    if (undecoded) {
        *files = *undecoded;
        return true;
    }
    return bind_read_as(context, given.name, given.value, TD_STRING, files) &&
           td_image_files_read(context, given.name, files, files);
}

static bool read_operand(td_context *context, const td_op *op, const td_parameter *parameter, operand given,
                         td_dtype dtype, td_tensor *tensor) {
    bool stays_in_place = (op->flags & TD_READS_IN_PLACE) &&
                          (parameter == op->parameters || parameter->typing == TD_SHARED_DTYPE);
    return stays_in_place ? bind_view_as(context, given.name, given.value, dtype, tensor)
                          : bind_read_as(context, given.name, given.value, dtype, tensor);
}

static bool read_tensor(td_context *context, const td_op *op, const td_parameter *parameter, operand given,
                        td_dtype shared, td_tensor *tensor) {
    const td_value *value = given.value;
    if (parameter->takes_images && (td_value_files(value) || bind_holds_text(value))) {
        return read_image_files(context, given, tensor);
    }
    if (parameter->takes_images && td_image_files_are_bytes(&value->tensor)) {
        return td_image_files_from_bytes(context, &value->tensor, tensor);
    }
    if (parameter->typing == TD_SHARED_DTYPE) {
        return read_operand(context, op, parameter, given, shared, tensor);
    }
    if (parameter->typing == TD_FOLLOWS_DTYPE) {
        return read_follower(context, given, shared, tensor);
    }
    bool is_index = parameter->typing == TD_INDEX_DTYPE;
    td_dtype_set allowed = is_index ? TD_INTEGERS : td_parameter_dtypes(parameter);
    allowed &= parameter->takes_images ? TD_NUMERIC : TD_ALL_DTYPES;
    // An empty float tensor passes, since that is what np.array([]) is.
    bool must_match = !td_value_is_untyped(value) && !value->word &&
                      (value->tensor.count > 0 || value->tensor.dtype == TD_STRING);
    td_dtype own = value->word ? TD_STRING : value->tensor.dtype;
    return (!must_match || check_allowed(context, given, allowed)) &&
           read_operand(context, op, parameter, given,
                        is_index ? TD_INT64 : bind_nearest_allowed(own, allowed), tensor);
}

static bool straighten_list(td_context *context, const td_parameter *parameter, td_tensor *tensor) {
    return !parameter->is_list || !bind_is_list(tensor) ||
           td_tensor_describe(context, tensor->dtype, 1, (const int64_t[]){(int64_t)tensor->count}, tensor);
}

static bool read_argument(td_context *context, const td_op *op, const td_parameter *parameter,
                          td_dtype shared, td_argument *argument) {
    if (parameter->kind == TD_TENSOR) {
        return !argument->present || (read_tensor(context, op, parameter, operand_at(parameter, argument, 0),
                                                  shared, &argument->tensor) &&
                                      straighten_list(context, parameter, &argument->tensor));
    }
    for (size_t i = 0; i < argument->values.count; i++) {
        td_value *value = &argument->values.items[i];
        td_tensor tensor;
        if (!read_tensor(context, op, parameter, operand_at(parameter, argument, i), shared, &tensor)) {
            return false;
        }
        value->tensor = tensor;
        value->untyped = td_value_is_untyped(value);
        value->literal = NULL;
        value->word = NULL;
    }
    return true;
}

static void point_to_cast(td_error *error, const td_op *op, td_dtype shared) {
    if (shared != TD_STRING && (op->flags & (TD_ARITHMETIC | TD_COMPARES)) &&
        error->code == TD_INVALID_ARGUMENT) {
        td_error_append(error, "; the operands share one dtype, which cast can change");
    }
}

bool bind_tensors(td_context *context, const td_op *op, td_argument *arguments) {
    td_dtype shared;
    if (!settle_shared_dtype(context, op, arguments, &shared)) {
        return false;
    }
    for (size_t i = 0; op->parameters[i].name; i++) {
        if (!read_argument(context, op, &op->parameters[i], shared, &arguments[i])) {
            point_to_cast(&context->error, op, shared);
            return false;
        }
    }
    return true;
}

static bool is_moved(const td_parameter *parameter) {
    bool takes_any_dtype = parameter->typing == TD_OWN_DTYPE && parameter->kind == TD_TENSOR &&
                           (td_parameter_dtypes(parameter) & TD_NUMERIC) == TD_NUMERIC;
    return takes_any_dtype || parameter->typing == TD_SHARED_DTYPE || parameter->typing == TD_FOLLOWS_DTYPE;
}

static bool moves_only_untyped(const td_node *node) {
    size_t moved = 0;
    for (size_t i = 0; node->op->parameters[i].name; i++) {
        const td_parameter *parameter = &node->op->parameters[i];
        size_t count = is_moved(parameter) ? operand_count(parameter, &node->arguments[i]) : 0;
        for (size_t at = 0; at < count; at++, moved++) {
            if (!td_value_is_untyped(operand_at(parameter, &node->arguments[i], at).value)) {
                return false;
            }
        }
    }
    return moved > 0;
}

static size_t moved_result(const td_op *op) {
    for (size_t i = 0; op->results[i].name; i++) {
        if (strcmp(op->results[i].name, "values") == 0) {
            return i;
        }
    }
    return 0;
}

bool bind_stays_untyped(const td_node *node, size_t result) {
    const td_op *op = node->op;
    if (!(op->flags & TD_MOVES)) {
        return op->flags & TD_GIVES_UNTYPED;
    }
    if (op->parameters->kind == TD_ANYTHING) {
        return result < node->arguments->values.count &&
               td_value_is_untyped(&node->arguments->values.items[result]);
    }
    return moves_only_untyped(node) && (op->name_results || result == moved_result(op));
}
