// The command line, and the order in which the sources apply.
#include "server/settings/machine.h"
#include "server/settings/table.h"
#include "server/version.h"
#include "tensord/context.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    bool help, version, print_config, check, health_check, onnx_ops;
    bool is_from_kserve;
    const char *config;
} command;

static bool *find_switch(command *asked, const char *flag) {
    const struct {
        const char *flag;
        bool *on;
    } switches[] = {{"--help", &asked->help},        {"-h", &asked->help},
                    {"--version", &asked->version},  {"--print-config", &asked->print_config},
                    {"--check", &asked->check},      {"--health-check", &asked->health_check},
                    {"--onnx-ops", &asked->onnx_ops}};
    for (size_t i = 0; i < TD_COUNT(switches); i++) {
        if (strcmp(flag, switches[i].flag) == 0) {
            return switches[i].on;
        }
    }
    return NULL;
}

// Reads the flag at argv[*at], and moves past a value that stands apart.
static bool read_flag(command *asked, settings *loaded, int argc, char *const *argv, int *at) {
    const char *word = argv[*at];
    size_t length = strcspn(word, "=");
    setting_text flag;
    (void)snprintf(flag.text, sizeof flag.text, "%.*s", (int)length, word);
    bool *on = find_switch(asked, flag.text);
    if (on) {
        *on = true;
        return !word[length] || settings_fail("%s takes no value", flag.text);
    }
    const setting *row = setting_find(word, length, SETTING_AS_FLAG);
    const kserve_flag *appended = asked->is_from_kserve ? kserve_find_flag(flag.text) : NULL;
    if (!row && !appended && strcmp(flag.text, "--config") != 0) {
        return settings_fail("unknown %s \"%s\"%s", word[0] == '-' ? "flag" : "argument", flag.text,
                             setting_hint(word, length, SETTING_AS_FLAG).text);
    }
    if (!word[length] && (*at + 1 == argc || strncmp(argv[*at + 1], "--", 2) == 0)) {
        return settings_fail("%s needs a value", flag.text);
    }
    const char *value = word[length] ? word + length + 1 : argv[++*at];
    if (appended) {
        return !loaded || appended->take(loaded, value, flag.text);
    }
    if (row) {
        return !loaded || setting_assign(loaded, row, value, flag.text);
    }
    if (asked->config && asked->config != value) {
        return settings_fail("--config is given twice, but only one file is read");
    }
    asked->config = value;
    return true;
}

// The first pass, with no `loaded`, finds the file; the second applies the flags over it.
static bool read_flags(command *asked, settings *loaded, int argc, char *const *argv) {
    for (int at = 1; at < argc; at++) {
        if (!read_flag(asked, loaded, argc, argv, &at)) {
            return false;
        }
    }
    return true;
}

static bool apply_defaults(settings *loaded) {
    for (const setting *row = setting_table; row->name; row++) {
        if (row->fallback && !setting_assign(loaded, row, row->fallback, row->name)) {
            return false;
        }
    }
    machine_limits machine = machine_limits_now();
    loaded->workers = TD_MIN(machine.cpus, SETTINGS_MOST_WORKERS);
    // Whole mebibytes read better in messages.
    loaded->max_memory = TD_MAX(machine.memory / 2 >> 20, 1) << 20;
    return true;
}

static bool check_together(const settings *loaded) {
    if (!loaded->tls_cert != !loaded->tls_key) {
        return settings_fail("%s is set but %s is not; HTTPS needs both",
                             loaded->tls_cert ? "tls_cert" : "tls_key",
                             loaded->tls_cert ? "tls_key" : "tls_cert");
    }
    if (loaded->upstream_token_file && !loaded->upstream) {
        return settings_fail("upstream_token_file is set but upstream is not");
    }
    if (loaded->upstream_ca && (!loaded->upstream || strncasecmp(loaded->upstream, "https:", 6) != 0)) {
        return settings_fail("upstream_ca is set but upstream is no https URL");
    }
    return true;
}

static settings_action finish_printing(void) {
    if (fflush(stdout) != 0 || ferror(stdout)) {
        settings_fail("cannot write to standard output: %s", strerror(errno));
        return SETTINGS_EXIT_USAGE;
    }
    return SETTINGS_EXIT_OK;
}

settings_action settings_load(settings *loaded, int argc, char *const *argv, char *const *envp) {
    *loaded = (settings){0};
    command asked = {.is_from_kserve = kserve_is_caller(argc, argv)};
    if (!read_flags(&asked, NULL, argc, argv)) {
        return SETTINGS_EXIT_USAGE;
    }
    if (asked.help) {
        settings_print_help();
        return finish_printing();
    }
    if (asked.version) {
        printf("tensord %s\n", TENSORD_VERSION);
        return finish_printing();
    }
    if (asked.onnx_ops) {
        return SETTINGS_LIST_ONNX_OPS;
    }
    const char *file = asked.config ? asked.config : settings_config_variable(envp);
    if (!apply_defaults(loaded) || (file && !settings_read_file(loaded, file)) ||
        !settings_read_variables(loaded, envp) || !read_flags(&asked, loaded, argc, argv) ||
        !check_together(loaded)) {
        return SETTINGS_EXIT_USAGE;
    }
    if (asked.print_config) {
        for (size_t i = 0; i < loaded->warning_count; i++) {
            (void)fprintf(stderr, "tensord: %s\n", loaded->warnings[i]);
        }
        return settings_print_config(loaded) ? finish_printing() : SETTINGS_EXIT_USAGE;
    }
    if (asked.check) {
        return SETTINGS_CHECK;
    }
    return asked.health_check ? SETTINGS_HEALTH_CHECK : SETTINGS_SERVE;
}

void settings_free(settings *loaded) {
    for (const setting *row = setting_table; row->name; row++) {
        if (setting_is_text(row)) {
            setting_clear_text(loaded, row);
        }
    }
    for (size_t i = 0; i < loaded->warning_count; i++) {
        free(loaded->warnings[i]);
    }
    free(loaded->warnings);
    *loaded = (settings){0};
}
