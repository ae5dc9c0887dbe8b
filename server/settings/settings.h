// The daemon's settings, from flags, variables and a file, in that order of strength.
#ifndef SERVER_SETTINGS_SETTINGS_H
#define SERVER_SETTINGS_SETTINGS_H

#include "server/log/log.h"

#include <stddef.h>

typedef enum { SIMD_AUTO, SIMD_OFF } simd_mode;
typedef enum { UPSTREAM_BINARY, UPSTREAM_JSON } upstream_format;

typedef struct {
    // An IPv6 address has no brackets here.
    const char *host;
    uint64_t port, workers, max_queue, max_body, max_memory, max_connections;
    // A job_timeout or idle_timeout of 0 means no limit. A drain_timeout of 0 cuts running jobs off at once.
    uint64_t memory_wait_ms, job_timeout_ms, idle_timeout_ms, drain_timeout_ms, drain_delay_ms;
    // 0 for never.
    uint64_t pipelines_poll_ms;
    // NULL for none.
    const char *socket, *token_file, *tls_cert, *tls_key, *cors_origin, *pipelines;
    // NULL for none. The URL holds no credentials, so it may be shown.
    const char *upstream, *upstream_token_file, *upstream_ca;
    upstream_format upstream_format;
    // The prefix of the keys that may be registered. NULL for none.
    const char *shared_memory;
    simd_mode simd;
    log_level log_level;
    log_format log_format;
    // For the caller to log once the log runs, so that they come in its format.
    char **warnings;
    size_t warning_count;
} settings;

typedef enum {
    SETTINGS_SERVE,
    SETTINGS_CHECK,
    SETTINGS_HEALTH_CHECK,
    SETTINGS_LIST_ONNX_OPS,
    // --help, --version or --print-config was answered on standard output.
    SETTINGS_EXIT_OK,
    // The error is on standard error. The exit status is 2.
    SETTINGS_EXIT_USAGE,
} settings_action;

// Call settings_free whatever the action is.
settings_action settings_load(settings *loaded, int argc, char *const *argv, char *const *envp);
void settings_free(settings *loaded);

#endif
