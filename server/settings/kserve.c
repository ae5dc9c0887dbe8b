// The flags that KServe's controller appends to a transformer's command line.
#include "server/settings/table.h"

#include "tensord/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// KServe always passes it.
#define MARK "--model_name"

static bool assign(settings *loaded, const char *name, const char *value, const char *flag) {
    return setting_assign(loaded, setting_find(name, strlen(name), SETTING_AS_KEY), value, flag);
}

// Callers put that name in the path, and every pipeline is served under its own name anyway.
static bool take_model_name(settings *loaded, const char *value, const char *flag) {
    (void)loaded, (void)value, (void)flag;
    return true;
}

static bool take_port(settings *loaded, const char *value, const char *flag) {
    return assign(loaded, "port", value, flag);
}

// KServe gives a bare host, but leaves the flag alone where the manifest has it, and that may give a URL.
static bool take_predictor(settings *loaded, const char *value, const char *flag) {
    char *url;
    if (asprintf(&url, "%s%s", strstr(value, "://") ? "" : "http://", value) < 0) {
        return settings_fail("out of memory");
    }
    bool is_assigned = assign(loaded, "upstream", url, flag);
    free(url);
    return is_assigned;
}

// It is containerConcurrency: the requests at once, or 0 for any number. That may be far above the CPUs.
static bool take_concurrency(settings *loaded, const char *value, const char *flag) {
    static const setting any_count = {
        .offset = offsetof(settings, workers), .kind = SETTING_COUNT, .most = INT64_MAX};
    settings given = {0};
    if (!setting_assign(&given, &any_count, value, flag)) {
        return false;
    }
    if (given.workers > 0) {
        loaded->workers = TD_MIN(loaded->workers, given.workers);
    }
    return true;
}

static bool take_protocol(settings *loaded, const char *value, const char *flag) {
    (void)loaded;
    return strcmp(value, "v2") == 0 ||
           settings_fail("%s must be v2, the Open Inference Protocol over HTTP, not \"%s\"", flag, value);
}

static const kserve_flag flags[] = {
    {MARK, take_model_name},         {"--predictor_host", take_predictor}, {"--http_port", take_port},
    {"--workers", take_concurrency}, {"--protocol", take_protocol},
};

bool kserve_is_caller(int argc, char *const *argv) {
    for (int at = 1; at < argc; at++) {
        if (strcspn(argv[at], "=") == strlen(MARK) && strncmp(argv[at], MARK, strlen(MARK)) == 0) {
            return true;
        }
    }
    return false;
}

const kserve_flag *kserve_find_flag(const char *flag) {
    for (size_t i = 0; i < TD_COUNT(flags); i++) {
        if (strcmp(flag, flags[i].name) == 0) {
            return &flags[i];
        }
    }
    return NULL;
}
