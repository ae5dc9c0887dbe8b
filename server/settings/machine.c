#include "server/settings/machine.h"

#include "tensord/context.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A line of /proc/self/mountinfo.
typedef struct {
    // The group that shows at the mount point.
    char *top;
    char *point;
    char *type;
    char *options;
} mount;

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

// The file's number at `index`, or 0 where it is missing, "max" or negative, which all mean no limit.
static uint64_t read_number(const char *folder, const char *name, int index) {
    char text[64] = "";
    FILE *file = open_in(folder, name);
    if (!file) {
        return 0;
    }
    char *at = fgets(text, sizeof text, file);
    (void)fclose(file);
    long long number = 0;
    for (int i = 0; at && i <= index; i++) {
        number = strtoll(at, &at, 10);
    }
    return number > 0 ? (uint64_t)number : 0;
}

static void lower(uint64_t *limit, uint64_t amount, uint64_t unit) {
    if (amount > 0 && unit > 0) {
        *limit = TD_MIN(*limit, (amount + unit - 1) / unit);
    }
}

static void apply_group(const char *folder, machine_limits *limits) {
    lower(&limits->cpus, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
    lower(&limits->cpus, read_number(folder, "cpu.cfs_quota_us", 0),
          read_number(folder, "cpu.cfs_period_us", 0));
    lower(&limits->memory, read_number(folder, "memory.max", 0), 1);
    lower(&limits->memory, read_number(folder, "memory.limit_in_bytes", 0), 1);
}

// The part of the group's path below the mount's top. A group outside the mount gives "", the top itself.
static const char *path_below(const char *group, const char *top) {
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    bool inside = strncmp(group, top, length) == 0 && group[length] == '/' && !strstr(group, "/../");
    return inside && group[length + 1] ? group + length : "";
}

static void apply_ancestry(const char *root, const mount *place, const char *group, machine_limits *limits) {
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, place->point, path_below(group, place->top)) >=
        (int)sizeof folder) {
        return;
    }
    char *below = folder + strlen(root) + strlen(place->point);
    for (char *end = strchr(below, '\0'); end; end = strrchr(below, '/')) {
        *end = '\0';
        apply_group(folder, limits);
    }
}

static bool lists(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word)) {
        if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0')) {
            return true;
        }
    }
    return false;
}

static bool mounts_controllers(const mount *place, const char *controllers) {
    if (controllers[0] == '\0') {
        return strcmp(place->type, "cgroup2") == 0;
    }
    return strcmp(place->type, "cgroup") == 0 &&
           ((lists(controllers, "cpu") && lists(place->options, "cpu")) ||
            (lists(controllers, "memory") && lists(place->options, "memory")));
}

// The kernel writes a space or a backslash in a path as three octal digits, such as \040.
static char *unescape(char *path) {
    char *out = path;
    for (const char *at = path; *at; at++) {
        if (at[0] == '\\' && strspn(at + 1, "01234567") >= 3) {
            *out++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
    return path;
}

static char *field_after(char **line, int skipped) {
    for (int i = 0; i < skipped; i++) {
        strsep(line, " \n");
    }
    return strsep(line, " \n");
}

// "36 27 0:32 TOP POINT flags [tags] - TYPE source OPTIONS"
static bool read_mount(char *line, mount *place) {
    char *tail = strstr(line, " - ");
    place->type = field_after(&tail, 2);
    place->options = field_after(&tail, 1);
    place->top = field_after(&line, 3);
    place->point = field_after(&line, 0);
    return place->type && place->options && place->top && place->point && unescape(place->top) &&
           unescape(place->point);
}

// `membership` is a line of /proc/self/cgroup: "4:CONTROLLERS:GROUP".
static void apply_membership(const char *root, char *membership, machine_limits *limits) {
    strsep(&membership, ":");
    const char *controllers = strsep(&membership, ":");
    const char *group = strsep(&membership, "\n");
    FILE *mounts = group ? open_in(root, "proc/self/mountinfo") : NULL;
    if (!mounts) {
        return;
    }
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, mounts) > 0;) {
        mount place;
        if (read_mount(line, &place) && mounts_controllers(&place, controllers)) {
            apply_ancestry(root, &place, group, limits);
        }
    }
    free(line);
    (void)fclose(mounts);
}

machine_limits machine_limits_in_cgroups(const char *root, machine_limits limits) {
    FILE *memberships = open_in(root, "proc/self/cgroup");
    if (!memberships) {
        return limits;
    }
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, memberships) > 0;) {
        apply_membership(root, line, &limits);
    }
    free(line);
    (void)fclose(memberships);
    return limits;
}

machine_limits machine_limits_now(void) {
    cpu_set_t allowed;
    // The call fails on a machine with more CPUs than the set holds.
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : sysconf(_SC_NPROCESSORS_ONLN);
    long pages = sysconf(_SC_PHYS_PAGES);
    machine_limits whole = {.cpus = (uint64_t)TD_MAX(cpus, 1),
                            .memory = (uint64_t)TD_MAX(pages, 1) * (uint64_t)sysconf(_SC_PAGESIZE)};
    return machine_limits_in_cgroups("", whole);
}
