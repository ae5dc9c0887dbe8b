// A snapshot of what is served: the built-in ops, and one version of the folder's pipelines and constants.
// A request pins the snapshot with which it began, because its job and its reply borrow from it.
#ifndef SERVER_CATALOGUE_CATALOGUE_H
#define SERVER_CATALOGUE_CATALOGUE_H

#include "server/catalogue/constant.h"

typedef struct {
    const td_op *op;
    td_context *arena;
} catalogue_pipeline;

typedef struct catalogue {
    atomic_size_t references;
    // Ends in NULL.
    const td_op **ops;
    catalogue_pipeline *pipelines;
    size_t pipeline_count;
    constant_file **constants;
    size_t constant_count;
    // The replies to GET /v1/ops and GET /openapi.json, from malloc. The loop thread makes each at its first
    // use. Nothing else in a snapshot changes once it is loaded.
    char *ops_text;
    char *openapi_text;
} catalogue;

// The built-in ops, with room for this many pipelines. The caller gets the one reference. NULL without
// memory.
TD_CHECKED catalogue *catalogue_new(size_t most_pipelines);

// Takes over the arena. Gives false if the pipeline takes the place of a built-in op.
bool catalogue_add_pipeline(catalogue *snapshot, const td_op *op, td_context *arena);

// Takes over a reference to the file, even if it fails for lack of memory.
TD_CHECKED bool catalogue_add_constant(catalogue *snapshot, constant_file *loaded);

catalogue *catalogue_pin(catalogue *snapshot);
// NULL is fine.
void catalogue_release(catalogue *snapshot);

// These give NULL where there is none. `snapshot` may be NULL for the last two.
const td_op *catalogue_find_op(const catalogue *snapshot, const char *name);
const td_op *catalogue_find_pipeline(const catalogue *snapshot, const char *name);
constant_file *catalogue_find_constant(const catalogue *snapshot, const folder_file *file);

// Sets the error for a step that names no pipeline of the folder.
void catalogue_fail_no_pipeline(td_context *context, const char *name);

// What it holds of the budget.
size_t catalogue_bytes(const catalogue *snapshot);

#endif
