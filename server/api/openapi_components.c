// What the operations share: tensor schemas, control parameters, headers and errors.
#include "server/api/describe.h"
#include "server/api/openapi.h"
#include "server/api/routes.h"
#include "server/formats/formats.h"

#include <stdio.h>

#define ANY_STATUS 0
// Arrays that nest deeper may hold anything, which keeps generated types small.
#define MAX_TYPED_RANK 6

json_t *openapi_reference(const char *section, const char *name) {
    return json_pack("{ss+++}", "$ref", "#/components/", section, "/", name);
}

static json_t *schema(const char *name) {
    return openapi_reference("schemas", name);
}

static json_t *of_type(const char *type) {
    return json_pack("{ss}", "type", type);
}

static json_t *scalar_schema(void) {
    json_t *text = json_pack("{ss ss}", "type", "string", "description",
                             "A string, or the float NaN, Infinity or -Infinity.");
    json_t *bytes = json_pack("{ss ss s{so} s[s] sb}", "type", "object", "description",
                              "A string of any bytes, in base64.", "properties", "b64", of_type("string"),
                              "required", "b64", "additionalProperties", false);
    return json_pack("{s[oooo]}", "anyOf", of_type("number"), of_type("boolean"), text, bytes);
}

// The levels are written out, since a schema that refers to itself gives TypeScript that does not compile.
static json_t *data_schema(void) {
    json_t *nested = json_object();
    for (int rank = 0; rank <= MAX_TYPED_RANK; rank++) {
        nested = json_pack("{s[o {ss so}]}", "anyOf", schema("Scalar"), "type", "array", "items", nested);
    }
    return with_member(nested, "description", json_string("An element, or nested arrays of them."));
}

static json_t *shape_schema(void) {
    return json_pack("{ss si s{ss ss si}}", "type", "array", "maxItems", TD_MAX_RANK, "items", "type",
                     "integer", "format", "int64", "minimum", 0);
}

static json_t *tensor_object(const char *description, json_t *required) {
    return json_pack("{ss ss s{so so so} so sb}", "type", "object", "description", description, "properties",
                     "dtype", schema("Dtype"), "shape", schema("Shape"), "data", schema("Data"), "required",
                     required, "additionalProperties", false);
}

static json_t *image_schema(void) {
    return json_pack(
        "{ss s[o {s[o {ss s{s{so}}}]}]}", "description",
        "A JPEG, PNG or WebP file in base64 or as a data: URL, a list of those, or pixels from 0 to 255.",
        "anyOf", schema("Data"), "allOf", schema("TensorObject"), "type", "object", "properties", "dtype",
        "enum", describe_dtypes(TD_INTEGERS | TD_SET(TD_STRING)));
}

static json_t *error_schema(unsigned status) {
    json_t *codes = json_array();
    for (td_code code = TD_OK + 1; code < TD_CODE_COUNT; code++) {
        if (status == ANY_STATUS || td_code_status(code) == status) {
            codes = with_item(codes, json_string(td_code_name(code)));
        }
    }
    return json_pack("{ss s{so s{ss so}} s[ss]}", "type", "object", "properties", "error", of_type("string"),
                     "code", "type", "string", "enum", codes, "required", "error", "code");
}

// Generators turn these names into types, so none may be one that they use themselves, such as File or Blob.
static json_t *schemas(void) {
    json_t *all = json_pack("{s{ss so}}", "Dtype", "type", "string", "enum", describe_dtypes(TD_ALL_DTYPES));
    all = with_member(all, "Shape", shape_schema());
    all = with_member(all, "Scalar", scalar_schema());
    all = with_member(all, "Data", data_schema());
    all = with_member(all, "TensorObject",
                      tensor_object("With a shape, data may be flat.", json_pack("[s]", "data")));
    all = with_member(all, "Tensor", json_pack("{s[oo]}", "anyOf", schema("Data"), schema("TensorObject")));
    all = with_member(all, "ImageInput", image_schema());
    return with_member(
        all, "Result",
        tensor_object("A tensor with nested data.", json_pack("[sss]", "dtype", "shape", "data")));
}

static json_t *format_schema(void) {
    json_t *names = json_array();
    for (const format *const *entry = formats; *entry; entry++) {
        if ((*entry)->encode) {
            names = with_item(names, json_string((*entry)->name));
        }
    }
    return json_pack("{ss so}", "type", "string", "enum", names);
}

static json_t *timeout_schema(void) {
    return json_pack("{ss ss si}", "type", "integer", "format", "int64", "minimum", 1);
}

static json_t *text_schema(void) {
    return of_type("string");
}

static json_t *dtype_schema(void) {
    return json_pack("{ss so}", "type", "string", "enum", describe_dtypes(TD_NUMERIC));
}

static const struct {
    const char *name;
    const char *place;
    json_t *(*schema)(void);
    const char *description;
} controls[] = {
    {"format", "query", format_schema,
     "The reply's format. Without it, Accept or the request's own decides."},
    {"results", "query", text_schema, "Returns only these results, in this order: names between commas."},
    {"timeout_ms", "query", timeout_schema, "A deadline, counted from the end of the upload."},
    {"Tensor-Dtype", "header", dtype_schema, "Marks the body as one tensor's little-endian bytes."},
    {"Tensor-Shape", "header", text_schema, "The shape of those bytes: 2,3, or [] for rank 0."},
};

json_t *openapi_with_controls(json_t *parameters) {
    for (size_t i = 0; i < TD_COUNT(controls); i++) {
        parameters = with_item(parameters, openapi_reference("parameters", controls[i].name));
    }
    return parameters;
}

static json_t *shared_parameters(void) {
    json_t *all = json_pack("{s{ss ss sb ss so}}", "op", "name", "op", "in", "path", "required", true,
                            "description", "The name of an op.", "schema", text_schema());
    for (size_t i = 0; i < TD_COUNT(controls); i++) {
        all = with_member(all, controls[i].name,
                          json_pack("{ss ss ss so}", "name", controls[i].name, "in", controls[i].place,
                                    "description", controls[i].description, "schema", controls[i].schema()));
    }
    return all;
}

static json_t *header(const char *description, json_t *value) {
    return json_pack("{ss so}", "description", description, "schema", value);
}

static json_t *reply_headers(void) {
    return json_pack("{so so so so}", "X-Request-Id", header("The caller's, or a new one.", text_schema()),
                     "Server-Timing", header("Milliseconds spent in each phase.", text_schema()),
                     "Tensor-Dtype", header("The dtype of a raw reply.", dtype_schema()), "Tensor-Shape",
                     header("The shape of a raw reply.", text_schema()));
}

static json_t *error_response(unsigned status) {
    json_t *response =
        json_pack("{ss s{s{so}}}", "description", "An error: code is for programs, error for people.",
                  "content", MEDIA_JSON, "schema", error_schema(status));
    if (status == td_code_status(TD_OVERLOADED)) {
        return with_member(response, "headers",
                           json_pack("{so}", "Retry-After", header("Seconds to wait.", of_type("integer"))));
    }
    return response;
}

static bool can_come_from_op(td_code code, bool needs_token) {
    return code != TD_NOT_FOUND && code != TD_METHOD_NOT_ALLOWED && (code != TD_UNAUTHORIZED || needs_token);
}

typedef struct {
    char number[12];
    char component[20];
} status_names;

static status_names names_of(td_code code) {
    status_names names;
    (void)snprintf(names.number, sizeof names.number, "%u", td_code_status(code));
    (void)snprintf(names.component, sizeof names.component, "Error%s", names.number);
    return names;
}

json_t *openapi_with_errors(json_t *responses, bool needs_token, bool may_call_model) {
    for (td_code code = TD_OK + 1; code < TD_CODE_COUNT; code++) {
        if (can_come_from_op(code, needs_token) && (code != TD_UPSTREAM_FAILED || may_call_model)) {
            status_names names = names_of(code);
            responses = with_member(responses, names.number, openapi_reference("responses", names.component));
        }
    }
    return responses;
}

static json_t *error_responses(bool needs_token) {
    json_t *all = json_pack("{so}", "Error", error_response(ANY_STATUS));
    for (td_code code = TD_OK + 1; code < TD_CODE_COUNT; code++) {
        if (can_come_from_op(code, needs_token)) {
            all = with_member(all, names_of(code).component, error_response(td_code_status(code)));
        }
    }
    return all;
}

json_t *openapi_components(bool needs_token) {
    json_t *components = json_pack("{so so so so}", "schemas", schemas(), "parameters", shared_parameters(),
                                   "headers", reply_headers(), "responses", error_responses(needs_token));
    if (needs_token) {
        return with_member(components, "securitySchemes",
                           json_pack("{s{ss ss}}", "bearer", "type", "http", "scheme", "bearer"));
    }
    return components;
}
