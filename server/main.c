#include "server/server.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int serve(const settings *config) {
    if (!log_start(config->log_level, config->log_format)) {
        perror("tensord: cannot start the log");
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < config->warning_count; i++) {
        log_message(LOG_LEVEL_WARN, "%s", config->warnings[i]);
    }
    int status = server_run(config);
    log_stop();
    return status;
}

int main(int argc, char **argv) {
    (void)signal(SIGPIPE, SIG_IGN);
    settings config;
    settings_action action = settings_load(&config, argc, argv, environ);
    int status = action == SETTINGS_EXIT_OK ? EXIT_SUCCESS : EXIT_USAGE;
    if (action == SETTINGS_SERVE) {
        status = serve(&config);
    } else if (action == SETTINGS_HEALTH_CHECK) {
        status = health_check(&config);
    }
    settings_free(&config);
    return status;
}
