// Counters of the loop thread, and their Prometheus text. No label comes from a caller.
#ifndef SERVER_API_METRICS_H
#define SERVER_API_METRICS_H

#include "server/catalogue/reloader.h"
#include "server/http/http.h"

#define METRICS_PHASES 5
#define METRICS_BUCKETS 14

typedef struct {
    // Not cumulative. The last is for what exceeds every bound.
    uint64_t counts[METRICS_BUCKETS + 1];
    uint64_t sum_ns;
} histogram;

typedef struct {
    // In the order of their names. A row outlasts a reload that removes its op, as a counter must.
    struct op_counts *ops;
    size_t op_count;
    uint64_t request_count;
    histogram phases[METRICS_PHASES];
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint64_t refusals[REFUSAL_COUNT];
} metrics;

// The counters start zeroed.
void metrics_free(metrics *counters);

void metrics_count_request(metrics *counters, const request *done);

// From malloc, or NULL.
char *metrics_text(const metrics *counters, const http_server *http, const reloader *pipelines);

#endif
