// From the folder to a snapshot: all of it, or nothing.
#ifndef SERVER_CATALOGUE_LOAD_H
#define SERVER_CATALOGUE_LOAD_H

#include "server/catalogue/catalogue.h"

// Gives the reply to the op's example request, or NULL with the error set.
typedef const char *example_fn(td_context *context, const td_op *op, size_t max_memory);

typedef enum {
    LOAD_DONE,
    // Each bad file has been reported. Only a change in the folder can help.
    LOAD_FAILED,
    // A file was being written, memory was short for now, or the load was cancelled. Nothing is reported.
    LOAD_POSTPONED,
    LOAD_OUTCOME_COUNT
} load_outcome;

// Zero it, and set all but the last field. Of `source`, set only the path. Free it with folder_forget.
typedef struct {
    arena_pool *pool;
    folder source;
    example_fn *run_example;
    // Gets the folder's path, and a message that starts with the name of the bad file if there is one.
    void (*report)(const char *path, const char *message);
    bool has_model_server;
    // Why the last load was postponed.
    td_error obstacle;
} loader;

// Sets `*loaded` for LOAD_DONE alone. Constants whose files are unchanged are shared with `previous`, which
// may be NULL.
TD_CHECKED load_outcome loader_run(loader *self, const catalogue *previous, catalogue **loaded);

#endif
