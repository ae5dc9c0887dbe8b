// The daemon's life from start to stop: its loop, timers and signals.
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "server/api/state.h"

#define EXIT_USAGE 2

typedef struct {
    server daemon;
    uv_loop_t loop;
    uint64_t phase_began_ms;
    uv_signal_t signals[3];
    uv_timer_t stop_timer;
    uv_timer_t housekeeping_timer;
    uint64_t requests_at_housekeeping;
    size_t connections_at_housekeeping;
} process;

// Serves until a signal stops it, or with `only_check` just loads the folder. Returns the exit status.
int server_run(const settings *config, bool only_check);

// Watches SIGINT and SIGTERM, which drain and then stop the loop, and SIGHUP.
TD_CHECKED bool server_watch_signals(process *self);

// Asks a running daemon with these settings whether it is alive, and returns the exit status.
int health_check(const settings *config);

#endif
