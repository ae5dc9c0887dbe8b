#include "server/api/metrics.h"

#include "server/api/exchange.h"
#include "server/version.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// A failed write shows in ferror at the end.
#define print(...) (void)fprintf(__VA_ARGS__)

// The last stands for any other.
static const unsigned statuses[] = {200, 204, 400, 401, 403, 404, 405, 406, 413, 415, STATUS_CLIENT_GONE,
                                    502, 503, 504, 500};
static const char *const phase_names[METRICS_PHASES] = {"queue", "decode", "compute", "upstream", "encode"};
static const uint64_t bounds_us[METRICS_BUCKETS] = {
    10, 100, 250, 1000, 2500, 10000, 25000, 100000, 250000, 1000000, 2500000, 10000000, 25000000, 60000000};

typedef struct op_counts {
    char *name;
    uint64_t by_status[TD_COUNT(statuses)];
} op_counts;

void metrics_free(metrics *counters) {
    for (size_t i = 0; i < counters->op_count; i++) {
        free(counters->ops[i].name);
    }
    free(counters->ops);
}

static int compare_with_row(const void *name, const void *row) {
    return strcmp(name, ((const op_counts *)row)->name);
}

// NULL where there is no memory for a new row.
static op_counts *row_for(metrics *counters, const char *name) {
    size_t count = counters->op_count;
    op_counts *row = count > 0 ? bsearch(name, counters->ops, count, sizeof *row, compare_with_row) : NULL;
    if (row) {
        return row;
    }
    char *copy = strdup(name);
    op_counts *rows = copy ? reallocarray(counters->ops, count + 1, sizeof *rows) : NULL;
    if (!rows) {
        free(copy);
        return NULL;
    }
    for (row = rows + count; row > rows && strcmp(row[-1].name, name) > 0; row--) {
        *row = row[-1];
    }
    *row = (op_counts){.name = copy};
    counters->ops = rows;
    counters->op_count++;
    return row;
}

static void observe(histogram *phase, uint64_t ns) {
    size_t bucket = 0;
    while (bucket < METRICS_BUCKETS && ns > bounds_us[bucket] * 1000) {
        bucket++;
    }
    phase->counts[bucket]++;
    phase->sum_ns += ns;
}

static refusal refusal_of(const request *done) {
    static const refusal by_code[TD_CODE_COUNT] = {[TD_TOO_LARGE] = REFUSED_TOO_LARGE,
                                                   [TD_OVERLOADED] = REFUSED_MEMORY,
                                                   [TD_UNAUTHORIZED] = REFUSED_UNAUTHORIZED,
                                                   [TD_FORBIDDEN] = REFUSED_FORBIDDEN};
    if (exchange_of(done)->models.was_turned_away && done->job.refusal == NOT_REFUSED) {
        return REFUSED_UPSTREAM;
    }
    return done->job.refusal != NOT_REFUSED ? done->job.refusal : by_code[request_error(done)->code];
}

void metrics_count_request(metrics *counters, const request *done) {
    size_t status = 0;
    while (status + 1 < TD_COUNT(statuses) && statuses[status] != done->status) {
        status++;
    }
    op_counts *row = row_for(counters, exchange_of(done)->op_label);
    if (row) {
        row->by_status[status]++;
    }
    counters->request_count++;
    counters->bytes_in += done->bytes_in;
    counters->bytes_out += done->bytes_out;
    counters->refusals[refusal_of(done)]++;

    const call_times *call = &exchange_of(done)->times;
    const uint64_t times[METRICS_PHASES] = {done->job.queue_ns, call->decode_ns, call->compute_ns,
                                            done->job.paused_ns, call->encode_ns};
    for (size_t phase = 0; phase < METRICS_PHASES; phase++) {
        // A phase that was not reached took no time at all.
        if (times[phase] > 0) {
            observe(&counters->phases[phase], times[phase]);
        }
    }
}

static void print_heading(FILE *out, const char *name, const char *type, const char *help) {
    print(out, "# HELP tensord_%s %s\n# TYPE tensord_%s %s\n", name, help, name, type);
}

static void print_requests(FILE *out, const metrics *counters) {
    print_heading(out, "requests_total", "counter",
                  "Finished requests. The op is none where the path names none.");
    for (size_t op = 0; op < counters->op_count; op++) {
        for (size_t status = 0; status < TD_COUNT(statuses); status++) {
            uint64_t count = counters->ops[op].by_status[status];
            if (count > 0) {
                print(out, "tensord_requests_total{op=\"%s\",status=\"%u\"} %" PRIu64 "\n",
                      counters->ops[op].name, statuses[status], count);
            }
        }
    }
}

static void print_phase(FILE *out, const char *name, const histogram *phase) {
    uint64_t count = 0;
    for (size_t bucket = 0; bucket < METRICS_BUCKETS; bucket++) {
        count += phase->counts[bucket];
        print(out, "tensord_phase_duration_seconds_bucket{phase=\"%s\",le=\"%g\"} %" PRIu64 "\n", name,
              (double)bounds_us[bucket] / 1e6, count);
    }
    count += phase->counts[METRICS_BUCKETS];
    print(out, "tensord_phase_duration_seconds_bucket{phase=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", name, count);
    print(out, "tensord_phase_duration_seconds_sum{phase=\"%s\"} %.9f\n", name, (double)phase->sum_ns / 1e9);
    print(out, "tensord_phase_duration_seconds_count{phase=\"%s\"} %" PRIu64 "\n", name, count);
}

static void print_refusals(FILE *out, const metrics *counters) {
    static const char *const reasons[REFUSAL_COUNT] = {
#define X(constant, name) [constant] = (name),
        REFUSALS(X)
#undef X
    };
    print_heading(out, "refusals_total", "counter",
                  "Requests and connections that were turned away or cut off.");
    for (size_t reason = NOT_REFUSED + 1; reason < REFUSAL_COUNT; reason++) {
        print(out, "tensord_refusals_total{reason=\"%s\"} %" PRIu64 "\n", reasons[reason],
              counters->refusals[reason]);
    }
}

static void print_reloads(FILE *out, const reloader *pipelines) {
    static const char *const outcomes[LOAD_OUTCOME_COUNT] = {"done", "failed", "postponed"};
    print_heading(out, "reloads_total", "counter", "Reloads of the pipelines folder.");
    for (size_t i = 0; i < LOAD_OUTCOME_COUNT; i++) {
        print(out, "tensord_reloads_total{outcome=\"%s\"} %" PRIu64 "\n", outcomes[i],
              (uint64_t)pipelines->outcomes[i]);
    }
    print_heading(out, "last_reload_failed", "gauge",
                  "1 while an earlier version is served because the folder is bad.");
    print(out, "tensord_last_reload_failed %d\n", (int)pipelines->last_has_failed);
}

static void print_plain(FILE *out, const metrics *counters, const http_server *http) {
    const scheduler *jobs = http->jobs;
    const struct {
        const char *name, *type, *help;
        uint64_t value;
    } plain[] = {
        {"queue_depth", "gauge", "Jobs that wait for a worker.",
         jobs->counts[JOB_QUEUED] + jobs->counts[JOB_RESUMING]},
        {"jobs_waiting_for_upstream", "gauge", "Jobs that wait for the model server.",
         jobs->counts[JOB_PAUSED]},
        {"jobs_waiting_for_memory", "gauge", "Uploads and jobs that wait for memory.",
         jobs->counts[JOB_UPLOAD_PAUSED] + jobs->counts[JOB_SHORT_OF_MEMORY]},
        {"jobs_running", "gauge", "Jobs on the worker pool.", jobs->counts[JOB_RUNNING]},
        {"workers", "gauge", "The setting workers.", jobs->settings->workers},
        {"connections", "gauge", "Open connections.", http->connection_count},
        {"memory_used_bytes", "gauge", "Memory that requests in flight hold.",
         jobs->memory.used - jobs->memory.reserved},
        {"memory_constants_bytes", "gauge", "Memory that the served constants and pipelines hold.",
         jobs->memory.reserved},
        {"memory_kept_bytes", "gauge", "Memory that is kept for reuse.", jobs->memory.cache.bytes},
        {"memory_limit_bytes", "gauge", "The setting max_memory.", jobs->memory.limit},
        {"received_bytes_total", "counter", "Bytes of request bodies.", counters->bytes_in},
        {"sent_bytes_total", "counter", "Bytes of reply bodies.", counters->bytes_out},
        {"log_dropped_lines_total", "counter", "Log lines lost to a stalled reader.", log_dropped()},
    };
    for (size_t i = 0; i < TD_COUNT(plain); i++) {
        print_heading(out, plain[i].name, plain[i].type, plain[i].help);
        print(out, "tensord_%s %" PRIu64 "\n", plain[i].name, plain[i].value);
    }
    print_heading(out, "build_info", "gauge", "The version, and the kernels in use.");
    print(out, "tensord_build_info{version=\"" TENSORD_VERSION "\",simd=\"%s\"} 1\n",
          jobs->simd ? "avx2" : "off");
}

char *metrics_text(const metrics *counters, const http_server *http, const reloader *pipelines) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) {
        return NULL;
    }
    print_requests(out, counters);
    print_heading(out, "phase_duration_seconds", "histogram", "The time that jobs spend in each phase.");
    for (size_t phase = 0; phase < METRICS_PHASES; phase++) {
        print_phase(out, phase_names[phase], &counters->phases[phase]);
    }
    print_refusals(out, counters);
    print_reloads(out, pipelines);
    print_plain(out, counters, http);
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed) {
        free(text);
        return NULL;
    }
    return text;
}
