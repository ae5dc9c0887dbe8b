// The document's frame, and a path for each route and each op.
#include "server/api/openapi.h"

#include "server/api/routes.h"
#include "server/version.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

// Lower case, with one _ for each run of other characters: "GET /v1/ops/{op}" gives "get_v1_ops_op".
typedef struct {
    char text[128];
} identifier;

static identifier identifier_of(const char *method, const char *path) {
    identifier id;
    (void)snprintf(id.text, sizeof id.text, "%s%s", method, path);
    char *end = id.text;
    bool in_gap = false;
    for (const char *at = id.text; *at; at++) {
        unsigned char letter = (unsigned char)*at;
        if (isalnum(letter) && in_gap) {
            *end++ = '_';
        }
        in_gap = !isalnum(letter);
        if (!in_gap) {
            *end++ = (char)tolower(letter);
        }
    }
    *end = '\0';
    return id;
}

// The table says nothing of a route's bodies, so they may be of any type.
static json_t *route_operation(const route *row, bool needs_token) {
    json_t *operation = json_pack("{ss s[s] s{s{ss s{s{}}} so}}", "summary", row->summary, "tags", "routes",
                                  "responses", "200", "description", "Success.", "content", "*/*", "default",
                                  openapi_reference("responses", "Error"));
    if (strcmp(row->method, "POST") == 0) {
        operation = with_member(operation, "requestBody", json_pack("{s{s{}}}", "content", "*/*"));
    }
    return needs_token && row->is_open ? with_member(operation, "security", json_array()) : operation;
}

// All the routes that have this path. With `op`, that op stands in the place of {op}.
static json_t *path_item(const char *path, const td_op *op, bool needs_token) {
    json_t *item = json_object();
    if (!op && strstr(path, OP_MARK)) {
        item = with_member(item, "parameters", json_pack("[o]", openapi_reference("parameters", "op")));
    }
    if (strstr(path, REGION_MARK)) {
        item =
            with_member(item, "parameters",
                        json_pack("[{ss ss sb ss s{ss}}]", "name", "region", "in", "path", "required", true,
                                  "description", "The name of a region.", "schema", "type", "string"));
    }
    for (const route *row = routes; row->method; row++) {
        if (strcmp(row->path, path) != 0) {
            continue;
        }
        json_t *operation = op && row->answer == answer_run_op ? openapi_run_operation(op, needs_token)
                                                               : route_operation(row, needs_token);
        if (!op) {
            identifier id = identifier_of(row->method, path);
            operation = with_member(operation, "operationId", json_string(id.text));
        }
        item = with_member(item, identifier_of(row->method, "").text, operation);
    }
    return item;
}

static json_t *with_op_path(json_t *paths, const char *pattern, const td_op *op, bool needs_token) {
    const char *mark = strstr(pattern, OP_MARK);
    json_t *path = json_pack("s#++", pattern, (int)(mark - pattern), op->name, mark + strlen(OP_MARK));
    paths = with_member(paths, json_string_value(path), path_item(pattern, op, needs_token));
    json_decref(path);
    return paths;
}

static json_t *all_paths(const td_op *const *ops, bool needs_token) {
    json_t *paths = json_object();
    for (const route *row = routes; row->method; row++) {
        for (size_t i = 0; row->answer == answer_run_op && strstr(row->path, OP_MARK) && ops[i]; i++) {
            paths = with_op_path(paths, row->path, ops[i], needs_token);
        }
        // The playground's files are no part of the interface.
        if (!strstr(row->path, FILE_MARK) && !json_object_get(paths, row->path)) {
            paths = with_member(paths, row->path, path_item(row->path, NULL, needs_token));
        }
    }
    return paths;
}

char *openapi_text(const td_op *const *ops, bool needs_token) {
    json_t *info =
        json_pack("{ss ss ss}", "title", "tensord", "version", TENSORD_VERSION, "description",
                  "Tensor operations over HTTP. Each JSON request is described with all its "
                  "arguments in the body. One that is given in the query is left out of the body.");
    json_t *document = json_pack("{ss so so so}", "openapi", "3.1.0", "info", info, "paths",
                                 all_paths(ops, needs_token), "components", openapi_components(needs_token));
    if (needs_token) {
        document = with_member(document, "security", json_pack("[{s[]}]", "bearer"));
    }
    return tree_text(document);
}
