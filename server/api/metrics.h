// Counters of the loop thread, and their Prometheus text. Every label comes from a fixed set.
#ifndef SERVER_API_METRICS_H
#define SERVER_API_METRICS_H

#include "server/http/http.h"
#include "tensord/op.h"

#define METRICS_PHASES 4
#define METRICS_BUCKETS 14

typedef struct {
    // Not cumulative. The last is for what exceeds every bound.
    uint64_t counts[METRICS_BUCKETS + 1];
    uint64_t sum_ns;
} histogram;

typedef struct {
    const td_op *const *ops;
    size_t op_count;
    // By the request's tag, then by status.
    uint64_t *requests;
    uint64_t request_count;
    histogram phases[METRICS_PHASES];
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint64_t refusals[REFUSAL_COUNT];
} metrics;

// `ops` ends in NULL. A request's tag is an index into it.
TD_CHECKED bool metrics_init(metrics *counters, const td_op *const *ops);
void metrics_free(metrics *counters);

// The tag of a request that defines its own pipeline. It follows that of the final NULL.
static inline size_t metrics_pipeline_tag(const metrics *counters) {
    return counters->op_count + 1;
}

void metrics_count_request(metrics *counters, const request *done);

// From malloc, or NULL.
char *metrics_text(const metrics *counters, const http_server *http);

#endif
