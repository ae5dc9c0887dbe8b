// The operation that runs one op, from its descriptor.
#include "server/api/describe.h"
#include "server/api/openapi.h"
#include "server/api/routes.h"
#include "server/call/query.h"
#include "server/formats/formats.h"
#include "tensord/model.h"

#include <stdlib.h>
#include <string.h>

static json_t *described(json_t *schema, const char *summary) {
    return with_member(schema, "description", json_string(or_empty(summary)));
}

// The shape goes into the description, since strict validators refuse a keyword that they do not know.
static json_t *described_with_shape(json_t *schema, const char *summary, const td_declared_shape *shape) {
    if (!shape) {
        return described(schema, summary);
    }
    char *sizes = tree_text(describe_shape(shape));
    json_t *text = sizes ? json_sprintf("%s%sShape: %.*s", or_empty(summary), summary ? " " : "",
                                        (int)strcspn(sizes, "\n"), sizes)
                         : NULL;
    free(sizes);
    return with_member(schema, "description", text);
}

static json_t *integer_schema(void) {
    return json_pack("{ss ss}", "type", "integer", "format", "int64");
}

static json_t *item_schema(const td_parameter *parameter) {
    return parameter->kind == TD_LIST ? integer_schema() : json_pack("{ss}", "type", "number");
}

static json_t *list_schema(const td_parameter *parameter) {
    json_t *list = json_pack("{ss so}", "type", "array", "items", item_schema(parameter));
    return parameter->is_long ? list : with_member(list, "maxItems", json_integer(TD_MAX_INTEGERS));
}

// The component `name`, with fewer choices for its dtype.
static json_t *narrowed(const char *name, td_dtype_set dtypes) {
    return json_pack("{s[o {ss s{s{so}}}]}", "allOf", openapi_reference("schemas", name), "type", "object",
                     "properties", "dtype", "enum", describe_dtypes(dtypes));
}

static json_t *tensor_schema(const td_parameter *parameter) {
    td_dtype_set dtypes = describe_allowed_dtypes(parameter);
    if (parameter->takes_images) {
        return openapi_reference("schemas", "ImageInput");
    }
    if (dtypes == TD_NUMERIC || dtypes == TD_ALL_DTYPES) {
        return openapi_reference("schemas", "Tensor");
    }
    return json_pack("{s[oo]}", "anyOf", openapi_reference("schemas", "Data"),
                     narrowed("TensorObject", dtypes));
}

static json_t *value_schema(const td_parameter *parameter) {
    switch (parameter->kind) {
    case TD_INTEGER:
        return integer_schema();
    case TD_REAL:
        return item_schema(parameter);
    case TD_LIST:
    case TD_REALS:
        return json_pack("{s[oo]}", "anyOf", list_schema(parameter), item_schema(parameter));
    case TD_BOOLEAN:
        return json_pack("{ss}", "type", "boolean");
    case TD_WORD:
    case TD_DTYPE:
        return json_pack("{ss so}", "type", "string", "enum", describe_choices(parameter));
    case TD_UNBOUND:
        return json_object();
    case TD_TENSOR:
    case TD_TENSORS:
    case TD_ANYTHING:
        break;
    }
    return tensor_schema(parameter);
}

static json_t *argument_schema(const td_parameter *parameter) {
    td_parameter used = describe_as_used(parameter);
    json_t *schema = described_with_shape(value_schema(&used), used.summary, used.shape);
    return parameter->fallback ? with_member(schema, "default", verbatim(parameter->fallback)) : schema;
}

// Adds the argument's schema under its name, with `before` and `after` around that.
static json_t *with_argument(json_t *object, const char *before, const td_parameter *parameter,
                             const char *after) {
    json_t *key = json_pack("s++", before, parameter->name, after);
    object = with_member(object, json_string_value(key), argument_schema(parameter));
    json_decref(key);
    return object;
}

static json_t *request_schema(const td_op *op) {
    json_t *named = json_object();
    json_t *series = json_object();
    json_t *required = json_array();
    json_t *others = json_false();
    for (const td_parameter *parameter = op->parameters; parameter->name; parameter++) {
        const char *suffix = parameter->kind == TD_TENSORS ? "0" : "";
        named = with_argument(named, "", parameter, suffix);
        if (parameter->kind == TD_TENSORS) {
            series = with_argument(series, "^", parameter, "[1-9][0-9]*$");
        }
        if (parameter->kind == TD_ANYTHING) {
            json_decref(others);
            others = value_schema(parameter);
        } else if (!parameter->optional && !parameter->fallback) {
            required = with_item(required, json_pack("s+", parameter->name, suffix));
        }
    }
    return json_pack("{ss so so so so}", "type", "object", "properties", named, "patternProperties", series,
                     "required", required, "additionalProperties", others);
}

// None is required: an op may leave one out, and results= chooses among them.
static json_t *reply_schema(const td_op *op) {
    json_t *named = json_object();
    for (const td_result *result = op->results; result->name; result++) {
        json_t *schema =
            result->dtypes ? narrowed("Result", result->dtypes) : openapi_reference("schemas", "Result");
        named =
            with_member(named, result->name, described_with_shape(schema, result->summary, result->shape));
    }
    json_t *others = op->name_results ? openapi_reference("schemas", "Result") : json_false();
    return json_pack("{ss so so}", "type", "object", "properties", named, "additionalProperties", others);
}

static json_t *query_schema(const td_parameter *parameter) {
    if (parameter->kind == TD_TENSOR || parameter->kind == TD_UNBOUND) {
        return json_pack("{ss ss}", "type", "string", "description",
                         "A number, a list, JSON, or @name for a tensor of the body.");
    }
    return parameter->kind == TD_LIST || parameter->kind == TD_REALS ? list_schema(parameter)
                                                                     : value_schema(parameter);
}

// They have no defaults: a client that sent one would repeat an argument of the body.
static json_t *query_parameters(const td_op *op) {
    json_t *all = json_array();
    for (const td_parameter *parameter = op->parameters; parameter->name; parameter++) {
        td_parameter used = describe_as_used(parameter);
        if (used.kind != TD_TENSORS && used.kind != TD_ANYTHING && !query_is_control(used.name)) {
            json_t *entry = json_pack("{ss ss sb so}", "name", parameter->name, "in", "query", "explode",
                                      false, "schema", query_schema(&used));
            all = with_item(all, described(entry, parameter->summary));
        }
    }
    return openapi_with_controls(all);
}

static json_t *file_schema(const char *media_type) {
    json_t *file = json_pack("{ss ss}", "type", "string", "format", "binary");
    if (strcmp(media_type, "multipart/form-data") == 0) {
        return json_pack("{ss so}", "type", "object", "additionalProperties", file);
    }
    return file;
}

// JSON, and then each other format that is read, or for a reply written.
static json_t *content(json_t *schema, const char *example, bool is_reply) {
    json_t *json = json_pack("{so}", "schema", schema);
    json_t *all =
        json_pack("{so}", MEDIA_JSON, example ? with_member(json, "example", verbatim(example)) : json);
    for (const format *const *entry = formats; *entry; entry++) {
        const char *type = (*entry)->media_type;
        bool applies = is_reply ? (*entry)->encode != NULL : (*entry)->decode || *entry == &format_raw;
        if (applies && type && !json_object_get(all, type)) {
            all = with_member(all, type, json_pack("{so}", "schema", file_schema(type)));
        }
    }
    return all;
}

static json_t *success(const td_op *op) {
    static const char *const names[] = {"X-Request-Id", "Server-Timing", "Tensor-Dtype", "Tensor-Shape"};
    json_t *headers = json_object();
    for (size_t i = 0; i < TD_COUNT(names); i++) {
        headers = with_member(headers, names[i], openapi_reference("headers", names[i]));
    }
    return json_pack("{ss so so}", "description", "The results.", "headers", headers, "content",
                     content(reply_schema(op), op->example_reply, true));
}

json_t *openapi_run_operation(const td_op *op, bool needs_token) {
    json_t *body = json_pack("{sb so}", "required", true, "content",
                             content(request_schema(op), op->example_request, false));
    json_t *responses =
        openapi_with_errors(json_pack("{so}", "200", success(op)), needs_token, td_op_models(op).count > 0);
    return json_pack("{ss+ ss s[s] so so so}", "operationId", "run_", op->name, "summary",
                     or_empty(op->summary), "tags", "ops", "parameters", query_parameters(op), "requestBody",
                     body, "responses", responses);
}
