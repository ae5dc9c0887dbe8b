#include "ops/core/bind.h"

// What the TD_SHARED_DTYPE arguments say about their dtype.
typedef struct {
    const td_value *typed;
    const td_value *untyped_float;
    // The widest that an untyped operand with elements suggests, or TD_DTYPE_COUNT.
    td_dtype suggested;
    td_dtype_set allowed;
} votes;

bool bind_read_as(td_context *context, const td_value *value, td_dtype dtype, td_tensor *tensor) {
    if (value->literal) {
        return value->literal->read(context, value->literal, value->name, dtype, tensor);
    }
    if (value->untyped) {
        return td_tensor_convert_untyped(context, value->name, &value->tensor, dtype, tensor);
    }
    return td_value_read(context, value, tensor) &&
           td_tensor_convert(context, value->name, tensor, dtype, tensor);
}

static td_dtype nearest_allowed(td_dtype suggested, td_dtype_set allowed) {
    if (!allowed || td_dtype_in(suggested, allowed)) {
        return suggested;
    }
    return td_dtype_in(TD_INT64, allowed) ? TD_INT64 : (td_dtype)(31 - __builtin_clz(allowed));
}

static bool check_allowed(td_context *context, const td_value *value, td_dtype_set allowed) {
    if (!allowed || td_dtype_in(value->tensor.dtype, allowed)) {
        return true;
    }
    return td_invalid(context, "%s is %s but must be %s; convert it with cast", value->name,
                      td_dtype_name(value->tensor.dtype), td_dtype_set_text(allowed).text);
}

static bool vote(td_context *context, const td_value *value, votes *all) {
    td_dtype dtype = value->tensor.dtype;
    if (value->word || (td_value_is_untyped(value) && value->tensor.count == 0)) {
        return true;
    }
    if (td_value_is_untyped(value)) {
        // bool, int64, uint64 and float64 stand in the order in which they promote.
        all->suggested = all->suggested == TD_DTYPE_COUNT ? dtype : TD_MAX(all->suggested, dtype);
        all->untyped_float = dtype == TD_FLOAT64 ? value : all->untyped_float;
        return true;
    }
    if (all->typed && all->typed->tensor.dtype != dtype) {
        return td_invalid(context, "%s is %s but %s is %s; convert one with cast", all->typed->name,
                          td_dtype_name(all->typed->tensor.dtype), value->name, td_dtype_name(dtype));
    }
    all->typed = value;
    return true;
}

static const td_value *values_of(const td_parameter *parameter, const td_argument *argument, size_t *count) {
    bool is_series = parameter->kind == TD_TENSORS;
    *count = is_series ? argument->values.count : argument->present;
    return is_series ? argument->values.items : argument->value;
}

static bool collect_votes(td_context *context, const td_op *op, const td_argument *arguments, votes *all) {
    for (size_t i = 0; op->parameters[i].name; i++) {
        td_typing typing = op->parameters[i].typing;
        // A bound is an operand to untyped numbers, and promotes them.
        bool is_bound = typing == TD_FOLLOWS_DTYPE && (op->flags & TD_COMPARES) && !all->typed;
        if (!(typing == TD_SHARED_DTYPE || is_bound) || !arguments[i].present) {
            continue;
        }
        all->allowed |= op->parameters[i].dtypes;
        size_t count = 0;
        const td_value *values = values_of(&op->parameters[i], &arguments[i], &count);
        for (size_t at = 0; at < count; at++) {
            if (!vote(context, &values[at], all)) {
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
    if (!all.typed) {
        bool floats = all.suggested == TD_DTYPE_COUNT || (op->flags & TD_PREFERS_FLOAT);
        *dtype = nearest_allowed(floats ? TD_FLOAT64 : all.suggested, all.allowed);
        return true;
    }
    *dtype = all.typed->tensor.dtype;
    if ((op->flags & TD_ARITHMETIC) && all.untyped_float && td_dtype_in(*dtype, TD_INTEGERS)) {
        return td_invalid(context,
                          "%s is written as a float but %s is %s; convert %s with cast, or write integers",
                          all.untyped_float->name, all.typed->name, td_dtype_name(*dtype), all.typed->name);
    }
    return check_allowed(context, all.typed, all.allowed);
}

// A fill that is written as an integer must not be rounded, as reading it straight into a float would.
static bool read_follower(td_context *context, const td_value *value, td_dtype dtype, td_tensor *tensor) {
    if (td_value_is_untyped(value) && td_dtype_in(value->tensor.dtype, TD_INTEGERS) &&
        td_dtype_in(dtype, TD_FLOATS)) {
        if (td_value_read(context, value, tensor)) {
            return td_tensor_convert(context, value->name, tensor, dtype, tensor);
        }
        if (context->error.code != TD_INVALID_ARGUMENT) {
            return false;
        }
        context->error.code = TD_OK; // Beyond 64 bits, as JavaScript writes 1e20: a float after all.
    }
    return bind_read_as(context, value, dtype, tensor);
}

static bool read_tensor(td_context *context, const td_parameter *parameter, const td_value *value,
                        td_dtype shared, td_tensor *tensor) {
    bool typed = !td_value_is_untyped(value) && !value->word;
    switch (parameter->typing) {
    case TD_SHARED_DTYPE:
        return bind_read_as(context, value, shared, tensor);
    case TD_FOLLOWS_DTYPE:
        return read_follower(context, value, shared, tensor);
    case TD_INDEX_DTYPE:
        // An empty float tensor passes, since that is what np.array([]) is.
        return (!typed || value->tensor.count == 0 || check_allowed(context, value, TD_INTEGERS)) &&
               bind_read_as(context, value, TD_INT64, tensor);
    default:
        return (!typed || value->tensor.count == 0 || check_allowed(context, value, parameter->dtypes)) &&
               bind_read_as(context, value, nearest_allowed(value->tensor.dtype, parameter->dtypes), tensor);
    }
}

static bool straighten_list(td_context *context, const td_parameter *parameter, td_tensor *tensor) {
    return !parameter->is_list || !bind_is_list(tensor) ||
           td_tensor_describe(context, tensor->dtype, 1, (const int64_t[]){(int64_t)tensor->count}, tensor);
}

static bool read_argument(td_context *context, const td_parameter *parameter, td_dtype shared,
                          td_argument *argument) {
    if (parameter->kind == TD_TENSOR) {
        return !argument->present ||
               (read_tensor(context, parameter, argument->value, shared, &argument->tensor) &&
                straighten_list(context, parameter, &argument->tensor));
    }
    for (size_t i = 0; i < argument->values.count; i++) {
        td_value *value = &argument->values.items[i];
        td_tensor tensor;
        if (!read_tensor(context, parameter, value, shared, &tensor)) {
            return false;
        }
        value->tensor = tensor;
        value->untyped = td_value_is_untyped(value);
        value->literal = NULL;
    }
    return true;
}

static void point_to_cast(td_error *error, const td_op *op) {
    if ((op->flags & (TD_ARITHMETIC | TD_COMPARES)) && error->code == TD_INVALID_ARGUMENT) {
        td_error_append(error, "; the operands share one dtype, which cast can change");
    }
}

bool bind_tensors(td_context *context, const td_op *op, td_argument *arguments) {
    td_dtype shared;
    if (!settle_shared_dtype(context, op, arguments, &shared)) {
        return false;
    }
    for (size_t i = 0; op->parameters[i].name; i++) {
        if (!read_argument(context, &op->parameters[i], shared, &arguments[i])) {
            point_to_cast(&context->error, op);
            return false;
        }
    }
    return true;
}

static bool is_moved(const td_parameter *parameter) {
    bool takes_any_dtype =
        parameter->typing == TD_OWN_DTYPE && parameter->kind == TD_TENSOR && !parameter->dtypes;
    return takes_any_dtype || parameter->typing == TD_SHARED_DTYPE || parameter->typing == TD_FOLLOWS_DTYPE;
}

bool bind_stays_untyped(const td_op *op, const td_argument *arguments) {
    size_t moved = 0, untyped = 0;
    for (size_t i = 0; (op->flags & TD_MOVES) && op->parameters[i].name; i++) {
        size_t count = 0;
        const td_value *values = values_of(&op->parameters[i], &arguments[i], &count);
        for (size_t at = 0; is_moved(&op->parameters[i]) && at < count; at++) {
            moved++;
            untyped += td_value_is_untyped(&values[at]);
        }
    }
    return moved > 0 && untyped == moved;
}
