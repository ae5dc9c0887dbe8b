#include "ops/core/bind.h"
#include "tensord/strings.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// A word, or a string tensor of one element, which stands for one.
static bool read_word(const td_value *value, td_string *word) {
    if (value->word) {
        *word = (td_string){value->word, strlen(value->word)};
        return true;
    }
    const td_tensor *tensor = &value->tensor;
    if (tensor->dtype != TD_STRING || tensor->count != 1 || !bind_is_list(tensor)) {
        return false;
    }
    *word = td_string_at(tensor, 0);
    return true;
}

static bool refuse(td_context *context, const td_argument *argument, const char *wanted) {
    const td_value *value = argument->value;
    td_string word;
    if (read_word(value, &word)) {
        return td_invalid(context, "%s must be %s, not \"%.*s\"", argument->name, wanted,
                          (int)TD_MIN(word.size, 64), word.data);
    }
    if (value->tensor.rank == 0) {
        return td_invalid(context, "%s must be %s, not a number or a boolean", argument->name, wanted);
    }
    return td_invalid(context, "%s must be %s, but has shape %s", argument->name, wanted,
                      td_tensor_shape_text(&value->tensor).text);
}

// A list of one counts too, since ONNX passes `k` that way.
static bool bind_scalar(td_context *context, td_dtype dtype, const char *wanted, td_argument *argument) {
    const td_value *value = argument->value;
    if (value->word || !bind_is_list(&value->tensor) || value->tensor.count != 1) {
        return refuse(context, argument, wanted);
    }
    td_tensor tensor;
    if (!bind_read_as(context, argument->name, value, dtype, &tensor)) {
        return false;
    }
    if (dtype == TD_FLOAT64) {
        argument->real = *(const double *)tensor.data;
    } else {
        argument->integer = dtype == TD_BOOL ? *(const uint8_t *)tensor.data : *(const int64_t *)tensor.data;
    }
    return true;
}

static bool bind_list(td_context *context, const td_parameter *parameter, td_argument *argument) {
    static const int64_t no_integers[1];
    static const double no_reals[1];
    const td_value *value = argument->value;
    bool is_real = parameter->kind == TD_REALS;
    argument->list = no_integers;
    argument->reals = no_reals;
    if (value->word && value->word[0] == '\0') {
        return true;
    }
    if (value->word || !bind_is_list(&value->tensor)) {
        return refuse(context, argument, is_real ? "a list of numbers" : "a list of integers");
    }
    if (value->tensor.count > (size_t)(parameter->is_long ? INT_MAX : TD_MAX_INTEGERS)) {
        return td_invalid(context,
                          parameter->is_long ? "%s has %zu entries, but a list has at most %d"
                                             : "%s has %zu entries, but a tensor has at most %d axes",
                          argument->name, value->tensor.count, parameter->is_long ? INT_MAX : TD_MAX_RANK);
    }
    if (!bind_read_as(context, argument->name, value, is_real ? TD_FLOAT64 : TD_INT64, &argument->tensor)) {
        return false;
    }
    if (is_real) {
        argument->reals = argument->tensor.data;
    } else {
        argument->list = argument->tensor.data;
    }
    argument->length = (int)argument->tensor.count;
    return true;
}

static bool find_word(const td_parameter *parameter, const char *text, size_t length, int64_t *found) {
    if (parameter->kind == TD_DTYPE) {
        td_dtype dtype = TD_BOOL;
        bool known = td_dtype_parse(text, length, &dtype);
        *found = dtype;
        return known && td_dtype_in(dtype, td_parameter_dtypes(parameter));
    }
    for (*found = 0; parameter->words[*found]; ++*found) {
        const char *word = parameter->words[*found];
        if (strlen(word) == length && strncasecmp(word, text, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool bind_word(td_context *context, const td_parameter *parameter, td_argument *argument) {
    td_string word;
    if (read_word(argument->value, &word) && find_word(parameter, word.data, word.size, &argument->integer)) {
        return true;
    }
    if (parameter->kind == TD_DTYPE) {
        return refuse(context, argument, td_dtype_set_text(td_parameter_dtypes(parameter)).text);
    }
    td_names choices = {{0}};
    for (size_t i = 0; parameter->words[i]; i++) {
        td_names_add(&choices, parameter->words[i]);
    }
    char wanted[sizeof choices.text + 8];
    (void)snprintf(wanted, sizeof wanted, "one of %s", choices.text);
    return refuse(context, argument, wanted);
}

static bool apply_default(td_context *context, const td_parameter *parameter, td_argument *argument) {
    const char *json = parameter->fallback;
    if (parameter->kind == TD_WORD || parameter->kind == TD_DTYPE) {
        return find_word(parameter, json + 1, strlen(json) - 2, &argument->integer) ||
               td_fail(context, TD_INTERNAL, "the default of %s is not among its choices", parameter->name);
    }
    if (parameter->kind == TD_REAL) {
        argument->real = strtod(json, NULL);
    }
    argument->integer = strcmp(json, "true") == 0 ? 1 : strtoll(json, NULL, 10);
    return true;
}

bool bind_attribute(td_context *context, const td_parameter *parameter, td_argument *argument) {
    if (!argument->present) {
        return !parameter->fallback || apply_default(context, parameter, argument);
    }
    switch (parameter->kind) {
    case TD_INTEGER:
        return bind_scalar(context, TD_INT64, "one integer", argument);
    case TD_REAL:
        return bind_scalar(context, TD_FLOAT64, "one number", argument);
    case TD_BOOLEAN:
        return bind_scalar(context, TD_BOOL, "true or false", argument);
    case TD_LIST:
    case TD_REALS:
        return bind_list(context, parameter, argument);
    case TD_WORD:
    case TD_DTYPE:
        return bind_word(context, parameter, argument);
    default:
        return true;
    }
}
