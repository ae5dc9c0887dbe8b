// The ops that are served: the built-in ones, and the pipelines of the `pipelines` folder.
#ifndef SERVER_CATALOGUE_CATALOGUE_H
#define SERVER_CATALOGUE_CATALOGUE_H

#include "server/jobs/job.h"
#include "tensord/op.h"

// Gives the reply to the op's example request, or NULL with the error set.
typedef const char *example_fn(td_context *context, const td_op *op, size_t max_memory);

typedef struct {
    // Ends in NULL.
    const td_op **ops;
    // The pipelines live in a job that never ends, on a budget of its own.
    budget memory;
    struct job owner;
    example_fn *run_example;
} catalogue;

// `served` starts zeroed, and `folder` may be NULL. Call catalogue_free whether or not it succeeds.
TD_CHECKED bool catalogue_load(catalogue *served, const char *folder, team *crew, example_fn *run_example,
                               td_error *error);
void catalogue_free(catalogue *served);

#endif
