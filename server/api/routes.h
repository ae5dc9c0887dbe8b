// The table of routes, and the functions that answer them.
#ifndef SERVER_API_ROUTES_H
#define SERVER_API_ROUTES_H

#include "server/api/exchange.h"
#include "server/api/state.h"

#define MEDIA_JSON "application/json"
#define OP_MARK "{op}"
#define FILE_MARK "{file}"
#define REGION_MARK "{region}"
#define SHARED_MEMORY_PATH "/v2/systemsharedmemory"

// `op` is the one that the path names, or NULL.
typedef void route_fn(server *daemon, request *incoming, const td_op *op);

typedef struct {
    // HEAD goes wherever GET does.
    const char *method;
    // {op} stands for the name of an op, {file} for that of a file, and {region} for that of a region.
    const char *path;
    route_fn *answer;
    // It needs no token.
    bool is_open;
    const char *summary;
} route;

// Ends in an entry with no method.
extern const route routes[];

http_handler api_handler(server *daemon);

route_fn answer_run_op, answer_run_pipeline, answer_list_ops, answer_describe_op, answer_openapi;
route_fn answer_home, answer_playground_file, answer_alive, answer_ready, answer_metrics;
route_fn answer_infer, answer_model_metadata, answer_model_config, answer_model_ready;
route_fn answer_server_metadata, answer_server_ready, answer_repository_index;
route_fn answer_region_status, answer_register_region, answer_unregister_region;

// False, with the error set, once the daemon drains.
TD_CHECKED bool check_serving(const server *daemon, request *incoming);

// Adds the CORS headers that the request's origin is due, if any.
void cors_add_headers(const char *allowed_origin, request *incoming);

#endif
