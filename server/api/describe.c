#include "server/api/describe.h"

#include "server/api/json_tree.h"
#include "server/text/spelling.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const kind_names[] = {
    [TD_TENSOR] = "tensor",   [TD_TENSORS] = "tensors", [TD_INTEGER] = "integer", [TD_LIST] = "integers",
    [TD_BOOLEAN] = "boolean", [TD_WORD] = "word",       [TD_DTYPE] = "dtype",     [TD_ANYTHING] = "tensors",
    [TD_UNBOUND] = "tensor",  [TD_REAL] = "number",     [TD_REALS] = "numbers",
};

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
    return parameter->dtypes ? parameter->dtypes : TD_ALL_DTYPES;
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
    td_dtype_set dtypes = describe_allowed_dtypes(parameter);
    if (dtypes != TD_ALL_DTYPES) {
        return with_member(argument, "dtypes", describe_dtypes(dtypes));
    }
    return argument;
}

static json_t *describe_results(const td_op *op) {
    json_t *results = json_array();
    for (const td_result *result = op->results; result->name; result++) {
        results = with_item(results,
                            json_pack("{ss ss}", "name", result->name, "summary", or_empty(result->summary)));
    }
    return results;
}

static json_t *describe_heading(const td_op *op) {
    return json_pack("{ss ss}", "name", op->name, "summary", or_empty(op->summary));
}

// Writes an object or an array without its brackets, so that ready text can stand beside it, and frees it.
static bool write_inside(FILE *out, json_t *container) {
    bool written = container && json_dumpf(container, out, JSON_COMPACT | JSON_EMBED) == 0;
    json_decref(container);
    return written;
}

static bool write_arguments(FILE *out, const td_op *op) {
    for (const td_parameter *parameter = op->parameters; parameter->name; parameter++) {
        if (fputs(parameter == op->parameters ? "{" : ",{", out) < 0 ||
            !write_inside(out, argument_without_default(parameter)) ||
            (parameter->fallback && fprintf(out, ",\"default\":%s", parameter->fallback) < 0) ||
            fputs("}", out) < 0) {
            return false;
        }
    }
    return true;
}

static bool write_example(FILE *out, const td_op *op) {
    return !op->example_request || !op->example_reply ||
           fprintf(out, ",\"example\":{\"request\":%s,\"reply\":%s}", op->example_request,
                   op->example_reply) >= 0;
}

static bool write_op(FILE *out, const td_op *op) {
    return fputs("{", out) >= 0 && write_inside(out, describe_heading(op)) &&
           fputs(",\"arguments\":[", out) >= 0 && write_arguments(out, op) &&
           fputs("],\"results\":[", out) >= 0 && write_inside(out, describe_results(op)) &&
           fputs("]", out) >= 0 && (!op->steps || fprintf(out, ",\"steps\":%s", op->steps) >= 0) &&
           write_example(out, op) && fputs("}", out) >= 0;
}

static char *describe_between(const char *before, const td_op *const *ops, const char *after) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out) {
        return NULL;
    }
    bool written = fputs(before, out) >= 0;
    for (size_t i = 0; written && ops[i]; i++) {
        written = fputs(i ? "," : "", out) >= 0 && write_op(out, ops[i]);
    }
    written = written && fputs(after, out) >= 0;
    if (fclose(out) != 0 || !written) {
        free(text);
        return NULL;
    }
    return text;
}

char *describe_op_text(const td_op *op) {
    return describe_between("", (const td_op *const[]){op, NULL}, "\n");
}

char *describe_ops_text(const td_op *const *ops) {
    return describe_between("{\"ops\":[", ops, "]}\n");
}

const char *nearest_op_name(const td_op *const *ops, const char *name) {
    spelling guess = {.typed = name};
    for (; *ops; ops++) {
        spelling_offer(&guess, (*ops)->name);
    }
    return guess.best;
}
