// The TENSORD_ variables.
#include "server/settings/table.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONFIG_ENTRY "TENSORD_CONFIG="

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// What Kubernetes injects for a Service named tensord or tensord-something.
static bool describes_service(const char *entry) {
    size_t length = strcspn(entry, "=");
    char name[256];
    (void)snprintf(name, sizeof name, "%.*s", (int)length, entry);
    const char *value = entry + length;
    bool is_address =
        starts_with(value, "=tcp://") || starts_with(value, "=udp://") || starts_with(value, "=sctp://");
    return strstr(name, "_SERVICE_HOST") || strstr(name, "_SERVICE_PORT") ||
           fnmatch("*_PORT_[0-9]*_*", name, 0) == 0 || (is_address && fnmatch("*_PORT", name, 0) == 0);
}

static bool warn(settings *loaded, const char *name, size_t length, const char *reason, const char *hint) {
    char **warnings = reallocarray(loaded->warnings, loaded->warning_count + 1, sizeof *warnings);
    if (warnings) {
        loaded->warnings = warnings;
    }
    if (!warnings || asprintf(&warnings[loaded->warning_count], "ignoring the variable %.*s, which is %s%s",
                              (int)length, name, reason, hint) < 0) {
        return settings_fail("out of memory");
    }
    loaded->warning_count++;
    return true;
}

static bool read_variable(settings *loaded, const char *entry) {
    size_t length = strcspn(entry, "=");
    const setting *row = setting_find(entry, length, SETTING_AS_VARIABLE);
    if (!row) {
        return warn(loaded, entry, length, "not a setting",
                    setting_hint(entry, length, SETTING_AS_VARIABLE).text);
    }
    if (!entry[length] || !entry[length + 1]) {
        return warn(loaded, entry, length, "empty", "");
    }
    return setting_assign(loaded, row, entry + length + 1,
                          setting_spell(row->name, SETTING_AS_VARIABLE).text);
}

bool settings_read_variables(settings *loaded, char *const *envp) {
    for (; envp && *envp; envp++) {
        if (starts_with(*envp, "TENSORD_") && !starts_with(*envp, CONFIG_ENTRY) &&
            !describes_service(*envp) && !read_variable(loaded, *envp)) {
            return false;
        }
    }
    return true;
}

const char *settings_config_variable(char *const *envp) {
    for (; envp && *envp; envp++) {
        if (starts_with(*envp, CONFIG_ENTRY) && (*envp)[strlen(CONFIG_ENTRY)]) {
            return *envp + strlen(CONFIG_ENTRY);
        }
    }
    return NULL;
}
