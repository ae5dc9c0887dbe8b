#include "server/api/routes.h"

const route routes[] = {
    {"POST", "/v1/ops/{op}", answer_run_op, false, "Runs an op."},
    {"GET", "/v1/ops/{op}", answer_describe_op, false, "Describes an op, with an example."},
    {"GET", "/v1/ops", answer_list_ops, false, "Describes every op."},
    {"GET", "/healthz", answer_alive, true, "200 while the daemon is alive."},
    {"GET", "/readyz", answer_ready, true, "200 while the daemon takes work, 503 once it drains."},
    {"GET", "/metrics", answer_metrics, false, "Metrics as Prometheus text."},
    {"GET", "/", answer_home, true, "A few lines of usage."},
    {0},
};
