#include "server/api/describe.h"

#include "server/api/json_tree.h"
#include "server/catalogue/op_names.h"

static const char *const kind_names[] = {
    [TD_TENSOR] = "tensor",   [TD_TENSORS] = "tensors", [TD_INTEGER] = "integer", [TD_LIST] = "integers",
    [TD_BOOLEAN] = "boolean", [TD_WORD] = "word",       [TD_DTYPE] = "dtype",     [TD_ANYTHING] = "tensors",
    [TD_UNBOUND] = "tensor",  [TD_REAL] = "number",     [TD_REALS] = "numbers",
};

td_parameter describe_as_used(const td_parameter *parameter) {
    td_parameter used = *parameter;
    const td_parameter *fed = parameter->feeds;
    while (fed && fed->feeds) {
        fed = fed->feeds;
    }
    if (fed && fed->kind != TD_UNBOUND) {
        used.kind = fed->kind == TD_TENSORS || fed->kind == TD_ANYTHING ? TD_TENSOR : fed->kind;
        used.words = fed->words;
        used.is_long = fed->is_long;
        if (!parameter->dtypes) {
            used.dtypes = fed->dtypes;
            used.typing = fed->typing;
            used.takes_images = fed->takes_images;
        }
    } else if (parameter->kind == TD_UNBOUND && (parameter->dtypes || parameter->shape)) {
        used.kind = TD_TENSOR;
        used.dtypes = parameter->dtypes ? parameter->dtypes : TD_ALL_DTYPES;
    }
    return used;
}

// A pipeline's result that says nothing of its dtype need not follow the first argument, as an op's does.
const td_parameter *describe_dtype_source(const td_op *op, const td_result *result) {
    const td_parameter *source = td_result_source(op, result);
    return source && source->kind == TD_UNBOUND && !result->like ? NULL : source;
}

static json_t *describe_size(td_declared_size size) {
    if (size.name) {
        return json_string(size.name);
    }
    return size.size == TD_ANY_SIZE ? json_null() : json_integer(size.size);
}

json_t *describe_shape(const td_declared_shape *shape) {
    json_t *sizes = json_array();
    for (int axis = 0; axis < shape->rank; axis++) {
        sizes = with_item(sizes, describe_size(shape->sizes[axis]));
    }
    return sizes;
}

static json_t *with_shape(json_t *object, const td_declared_shape *shape) {
    return shape ? with_member(object, "shape", describe_shape(shape)) : object;
}

json_t *describe_dtypes(td_dtype_set set) {
    json_t *names = json_array();
    for (td_dtype each = 0; each < TD_DTYPE_COUNT; each++) {
        if (td_dtype_in(each, set)) {
            names = with_item(names, json_string(td_dtype_name(each)));
        }
    }
    return names;
}

static json_t *list_words(const char *const *words) {
    json_t *list = json_array();
    for (; *words; words++) {
        list = with_item(list, json_string(*words));
    }
    return list;
}

td_dtype_set describe_allowed_dtypes(const td_parameter *parameter) {
    if (parameter->typing == TD_INDEX_DTYPE) {
        return TD_INTEGERS;
    }
    return td_parameter_dtypes(parameter);
}

json_t *describe_choices(const td_parameter *parameter) {
    return parameter->kind == TD_WORD ? list_words(parameter->words)
                                      : describe_dtypes(describe_allowed_dtypes(parameter));
}

static json_t *argument_without_default(const td_parameter *parameter) {
    json_t *argument =
        json_pack("{ss ss sb ss}", "name", parameter->name, "kind", kind_names[parameter->kind], "required",
                  !parameter->optional && !parameter->fallback, "summary", or_empty(parameter->summary));
    if (parameter->kind == TD_DTYPE || parameter->kind == TD_WORD) {
        return with_member(argument, "choices", describe_choices(parameter));
    }
    if (parameter->takes_images) {
        return with_member(argument, "dtypes", json_pack("[s]", "image"));
    }
    td_dtype_set dtypes = describe_allowed_dtypes(parameter);
    if (dtypes != TD_NUMERIC) {
        return with_member(argument, "dtypes", describe_dtypes(dtypes));
    }
    return argument;
}

static json_t *describe_arguments(const td_op *op) {
    json_t *arguments = json_array();
    for (const td_parameter *parameter = op->parameters; parameter->name; parameter++) {
        td_parameter used = describe_as_used(parameter);
        json_t *argument = with_shape(argument_without_default(&used), parameter->shape);
        if (parameter->fallback) {
            argument = with_member(argument, "default", verbatim(parameter->fallback));
        }
        arguments = with_item(arguments, argument);
    }
    return arguments;
}

static json_t *describe_result(const td_op *op, const td_result *result) {
    json_t *entry = json_pack("{ss ss}", "name", result->name, "summary", or_empty(result->summary));
    const td_parameter *source = describe_dtype_source(op, result);
    if (source) {
        entry = with_member(entry, "dtype_from", json_string(source->name));
    } else if (result->dtypes) {
        entry = with_member(entry, "dtypes", describe_dtypes(result->dtypes));
    }
    return with_shape(entry, result->shape);
}

static json_t *describe_results(const td_op *op) {
    json_t *results = json_array();
    for (const td_result *result = op->results; result->name; result++) {
        results = with_item(results, describe_result(op, result));
    }
    return results;
}

static const char *family_of(const td_op *op) {
    for (const td_family *const *family = td_families; *family; family++) {
        for (const td_op *const *member = (*family)->ops; *member; member++) {
            if (*member == op) {
                return (*family)->title;
            }
        }
    }
    return "Pipelines";
}

static json_t *with_other_names(json_t *description, const td_op *op) {
    size_t position = 0;
    const char *name = next_other_name(op, &position);
    if (!name) {
        return description;
    }
    json_t *names = json_array();
    for (; name; name = next_other_name(op, &position)) {
        names = with_item(names, json_string(name));
    }
    return with_member(description, "other_names", names);
}

static json_t *describe_op(const td_op *op) {
    json_t *description = json_pack("{ss ss ss so so}", "name", op->name, "family", family_of(op), "summary",
                                    or_empty(op->summary), "arguments", describe_arguments(op), "results",
                                    describe_results(op));
    description = with_other_names(description, op);
    if (op->steps) {
        description = with_member(description, "steps", verbatim(op->steps));
    }
    if (!op->example_request || !op->example_reply) {
        return description;
    }
    return with_member(
        description, "example",
        json_pack("{so so}", "request", verbatim(op->example_request), "reply", verbatim(op->example_reply)));
}

char *describe_op_text(const td_op *op) {
    return tree_text(describe_op(op));
}

char *describe_ops_text(const td_op *const *ops) {
    json_t *list = json_array();
    for (; *ops; ops++) {
        list = with_item(list, describe_op(*ops));
    }
    return tree_text(json_pack("{so}", "ops", list));
}
