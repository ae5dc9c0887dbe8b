#include "ops/core/bind.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOT_IN_SERIES SIZE_MAX

size_t bind_place_in_series(const td_parameter *series, const char *name) {
    size_t length = strlen(series->name);
    if (strncmp(series->name, name, length) != 0) {
        return NOT_IN_SERIES;
    }
    const char *digits = name + length;
    size_t count = strspn(digits, "0123456789");
    if (count == 0 || count > 9 || digits[count] != '\0' || (digits[0] == '0' && count > 1)) {
        return NOT_IN_SERIES;
    }
    return strtoul(digits, NULL, 10);
}

static bool takes(const td_parameter *parameter, const char *name) {
    if (parameter->kind == TD_TENSORS) {
        return bind_place_in_series(parameter, name) != NOT_IN_SERIES;
    }
    return parameter->kind == TD_ANYTHING || strcmp(parameter->name, name) == 0;
}

const td_parameter *td_op_parameter(const td_op *op, const char *name) {
    for (const td_parameter *parameter = op->parameters; parameter->name; parameter++) {
        if (takes(parameter, name)) {
            return parameter;
        }
    }
    return NULL;
}

const char *td_op_first_name(const td_op *op) {
    const td_parameter *first = op->parameters;
    if (!first->name) {
        return "x";
    }
    return first->kind == TD_TENSORS ? "x0" : first->name;
}

static bool is_optional(const td_parameter *parameter) {
    return parameter->optional || parameter->fallback;
}

static bool refuse_name(td_context *context, const td_op *op, const char *problem, const char *name) {
    td_names list = {{0}};
    for (const td_parameter *parameter = op->parameters; parameter->name; parameter++) {
        const char *suffix = is_optional(parameter) ? " (optional)" : "";
        char item[80];
        (void)snprintf(item, sizeof item, "%s%s",
                       parameter->kind == TD_TENSORS ? "x0, x1, ..." : parameter->name, suffix);
        td_names_add(&list, item);
    }
    return td_invalid(context, "%s argument \"%.64s\"; the op takes %s", problem, name,
                      list.text[0] ? list.text : "none");
}

bool bind_refuse_missing(td_context *context, const td_op *op, const char *name) {
    return refuse_name(context, op, "missing", name);
}

static bool place(td_context *context, const td_op *op, const td_value *value, td_argument *arguments) {
    const td_parameter *parameter = td_op_parameter(op, value->name);
    if (!parameter) {
        return refuse_name(context, op, "unknown", value->name);
    }
    td_argument *argument = &arguments[parameter - op->parameters];
    bool takes_many = bind_takes_many(parameter);
    // order_series finds a repeat in a series, without a search.
    if (takes_many ? parameter->kind == TD_ANYTHING && td_values_find(&argument->values, value->name)
                   : argument->present) {
        return refuse_name(context, op, "repeated", value->name);
    }
    argument->present = true;
    argument->value = value;
    if (!takes_many) {
        return true;
    }
    td_value *copy = td_values_add(context, &argument->values, value->name);
    if (copy) {
        *copy = *value;
    }
    return copy != NULL;
}

static bool order_series(td_context *context, const td_op *op, const td_parameter *series,
                         td_values *values) {
    td_value *ordered = td_allocate_zeroed(context, values->count, sizeof *ordered);
    if (!ordered) {
        return false;
    }
    for (size_t i = 0; i < values->count; i++) {
        size_t at = bind_place_in_series(series, values->items[i].name);
        if (at < values->count && ordered[at].name) {
            return refuse_name(context, op, "repeated", values->items[i].name);
        }
        if (at < values->count) {
            ordered[at] = values->items[i];
        }
    }
    for (size_t at = 0; at < values->count; at++) {
        if (!ordered[at].name) {
            char gap[64];
            (void)snprintf(gap, sizeof gap, "%s%zu", series->name, at);
            return refuse_name(context, op, "missing", gap);
        }
    }
    *values = (td_values){ordered, values->count, values->count};
    return true;
}

bool bind_names(td_context *context, const td_op *op, const td_values *inputs, td_argument *arguments) {
    for (size_t i = 0; i < inputs->count; i++) {
        if (!place(context, op, &inputs->items[i], arguments)) {
            return false;
        }
    }
    for (size_t i = 0; op->parameters[i].name; i++) {
        const td_parameter *parameter = &op->parameters[i];
        arguments[i].name = parameter->name;
        bool is_series = parameter->kind == TD_TENSORS;
        if (!arguments[i].present && !is_optional(parameter)) {
            return refuse_name(context, op, "missing", is_series ? "x0" : parameter->name);
        }
        if (is_series && !order_series(context, op, parameter, &arguments[i].values)) {
            return false;
        }
    }
    return true;
}

// The caller's name for the op's argument `text`, or NULL if there is no such argument.
static const char *caller_name(const td_op *op, const td_argument *arguments, const char *text) {
    const td_parameter *parameter = td_op_parameter(op, text);
    if (!parameter || parameter->kind == TD_ANYTHING) {
        return NULL;
    }
    const td_argument *argument = &arguments[parameter - op->parameters];
    if (parameter->kind != TD_TENSORS) {
        return argument->name;
    }
    size_t place = bind_place_in_series(parameter, text);
    return place < argument->values.count ? argument->values.items[place].name : NULL;
}

void bind_blame_op(td_error *error, const td_op *op, const td_argument *arguments) {
    td_error marked = *error;
    char *rest = marked.message;
    (void)snprintf(error->message, sizeof error->message, "%s: ", op->name);
    for (char *open, *close; (open = strchr(rest, '`')) && (close = strchr(open + 1, '`'));
         rest = close + 1) {
        *open = *close = '\0';
        const char *name = arguments ? caller_name(op, arguments, open + 1) : NULL;
        td_error_append(error, name ? "%s%.64s" : "%s`%s`", rest, name ? name : open + 1);
    }
    td_error_append(error, "%s", rest);
}
