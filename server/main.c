#include "server/catalogue/onnx/onnx.h"
#include "server/server.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// The next file or socket would take the number of a closed stream. The log would then be written to it, and
// libuv aborts on closing it. Read-only, so that output to a closed stream still fails.
static bool reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != stream) {
            return false;
        }
    }
    return true;
}

static int serve(const settings *config, bool only_check) {
    if (!log_start(config->log_level, config->log_format)) {
        perror("tensord: cannot start the log");
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < config->warning_count; i++) {
        log_message(LOG_LEVEL_WARN, "%s", config->warnings[i]);
    }
    int status = server_run(config, only_check);
    log_stop();
    return status;
}

int main(int argc, char **argv) {
    if (!reserve_standard_streams()) {
        perror("tensord: cannot open /dev/null in place of a closed standard stream");
        return EXIT_FAILURE;
    }
    (void)signal(SIGPIPE, SIG_IGN);
    settings config;
    settings_action action = settings_load(&config, argc, argv, environ);
    int status = action == SETTINGS_EXIT_OK ? EXIT_SUCCESS : EXIT_USAGE;
    if (action == SETTINGS_SERVE || action == SETTINGS_CHECK) {
        status = serve(&config, action == SETTINGS_CHECK);
    } else if (action == SETTINGS_HEALTH_CHECK) {
        status = health_check(&config);
    } else if (action == SETTINGS_LIST_ONNX_OPS) {
        status = onnx_print_operators(stdout) ? EXIT_SUCCESS : EXIT_USAGE;
    }
    settings_free(&config);
    return status;
}
