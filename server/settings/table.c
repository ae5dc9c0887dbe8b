#include "server/settings/table.h"

#include "server/text/spelling.h"
#include "tensord/context.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define AT(field) offsetof(settings, field)
#define MEBI ((uint64_t)1 << 20)
#define MOST_BYTES ((uint64_t)1 << 50)
#define MOST_MS ((uint64_t)30 * 24 * 3600 * 1000)

static const char *const simd_names[] = {"auto", "off", NULL};
static const char *const upstream_format_names[] = {"binary", "json", NULL};

// clang-format off
const setting setting_table[] = {
    {"host", AT(host), SETTING_HOST, "127.0.0.1", .help = "IPv4 or IPv6 address to listen on"},
    {"port", AT(port), SETTING_COUNT, "8000", "port to listen on; 0 takes a free one", .most = 65535},
    {"socket", AT(socket), SETTING_PATH, .help = "Unix socket to listen on, beside the port"},
    {"workers", AT(workers), SETTING_COUNT, NULL, "threads for jobs (default: the usable CPUs)",
     .least = 1, .most = SETTINGS_MOST_WORKERS},
    {"max_queue", AT(max_queue), SETTING_COUNT, "1024", "jobs that may wait", .most = 1000000},
    {"max_body", AT(max_body), SETTING_SIZE, "1G", "largest request body", .least = 1, .most = MOST_BYTES},
    {"max_memory", AT(max_memory), SETTING_SIZE, NULL, "for work and constants (default: half of the memory)",
     .least = MEBI, .most = MOST_BYTES},
    {"max_connections", AT(max_connections), SETTING_COUNT, "4096", "open connections",
     .least = 1, .most = 1000000},
    {"memory_wait", AT(memory_wait_ms), SETTING_TIME, "10s", "longest wait for memory before a 503",
     .most = MOST_MS},
    {"job_timeout", AT(job_timeout_ms), SETTING_TIME, "60s", "longest job; 0 for no limit", .most = MOST_MS},
    {"idle_timeout", AT(idle_timeout_ms), SETTING_TIME, "60s", "longest silence of a client; 0 for no limit",
     .most = MOST_MS},
    {"drain_timeout", AT(drain_timeout_ms), SETTING_TIME, "25s", "time for requests to finish at a stop",
     .most = MOST_MS},
    {"drain_delay", AT(drain_delay_ms), SETTING_TIME, "0s", "time to keep serving after SIGTERM",
     .most = MOST_MS},
    {"token_file", AT(token_file), SETTING_PATH, .help = "bearer tokens, one a line; SIGHUP rereads it"},
    {"tls_cert", AT(tls_cert), SETTING_PATH, .help = "PEM certificate chain, for HTTPS"},
    {"tls_key", AT(tls_key), SETTING_PATH, .help = "PEM private key, for HTTPS"},
    {"cors_origin", AT(cors_origin), SETTING_ORIGIN, .help = "origin whose pages may call, or *"},
    {"pipelines", AT(pipelines), SETTING_PATH, .help = "folder of NAME.json pipelines, served as ops"},
    {"pipelines_poll", AT(pipelines_poll_ms), SETTING_TIME, "0s", "how often to look for changes; 0 for never",
     .most = MOST_MS},
    {"upstream", AT(upstream), SETTING_URL, .help = "base URL of the model server that steps call"},
    {"upstream_format", AT(upstream_format), SETTING_WORD, "binary", "how tensors travel to it",
     .words = upstream_format_names},
    {"upstream_token_file", AT(upstream_token_file), SETTING_PATH,
     .help = "bearer token to send to it; SIGHUP rereads it"},
    {"upstream_ca", AT(upstream_ca), SETTING_PATH, .help = "PEM certificates to trust, not the system's"},
    {"shared_memory", AT(shared_memory), SETTING_KEY_PREFIX,
     .help = "allows shared memory whose keys start so, such as /tensord-"},
    {"simd", AT(simd), SETTING_WORD, "auto", "off takes the portable kernels", .words = simd_names},
    {"log_level", AT(log_level), SETTING_WORD, "info", "info logs each request", .words = log_level_names},
    {"log_format", AT(log_format), SETTING_WORD, "text", "json is one object a line",
     .words = log_format_names},
    {0},
};
// clang-format on

static const char *const prefixes[] = {
    [SETTING_AS_KEY] = "", [SETTING_AS_FLAG] = "--", [SETTING_AS_VARIABLE] = "TENSORD_"};

setting_text setting_spell(const char *name, setting_style style) {
    setting_text spelled;
    (void)snprintf(spelled.text, sizeof spelled.text, "%s%s", prefixes[style], name);
    for (char *at = spelled.text; *at; at++) {
        if (style == SETTING_AS_VARIABLE) {
            *at = (char)toupper((unsigned char)*at);
        } else if (style == SETTING_AS_FLAG && *at == '_') {
            *at = '-';
        }
    }
    return spelled;
}

const setting *setting_find(const char *typed, size_t length, setting_style style) {
    for (const setting *row = setting_table; row->name; row++) {
        setting_text spelled = setting_spell(row->name, style);
        if (strlen(spelled.text) == length && memcmp(spelled.text, typed, length) == 0) {
            return row;
        }
    }
    return NULL;
}

setting_text setting_hint(const char *typed, size_t length, setting_style style) {
    size_t skipped = TD_MIN(length, strspn(typed, "-"));
    if (style == SETTING_AS_VARIABLE) {
        skipped = strlen(prefixes[style]);
    }
    setting_text name;
    (void)snprintf(name.text, sizeof name.text, "%.*s", (int)(length - skipped), typed + skipped);
    spelling guess = {.typed = name.text};
    for (const setting *row = setting_table; row->name; row++) {
        spelling_offer(&guess, row->name);
    }
    setting_text hint = {"; tensord --help lists the settings"};
    if (guess.best) {
        (void)snprintf(hint.text, sizeof hint.text, "; did you mean %.40s?",
                       setting_spell(guess.best, style).text);
    }
    return hint;
}

setting_text setting_choices(const setting *row) {
    setting_text list = {""};
    for (size_t i = 0; row->words[i]; i++) {
        size_t used = strlen(list.text);
        (void)snprintf(list.text + used, sizeof list.text - used, "%s%s", i ? "|" : "", row->words[i]);
    }
    return list;
}

bool settings_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("tensord: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputs("\n", stderr);
    va_end(arguments);
    return false;
}
