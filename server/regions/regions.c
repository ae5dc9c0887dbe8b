#include "server/regions/regions.h"

#include "server/text/encoding.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#define NO_SLOT MAPPING_SLOTS

// There are more slots than regions, because an unregistered one keeps its slot while it is held.
static struct {
    const char *prefix;
    size_t most_bytes, mapped_bytes, registered_count;
    shared_region regions[MAPPING_SLOTS];
    // The registration is one of the references. A slot is free once it has none and is unmapped.
    struct {
        size_t references;
        bool is_taken, is_registered;
    } uses[MAPPING_SLOTS];
} table;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void regions_start(const char *prefix, size_t most_bytes) {
    table.prefix = prefix;
    table.most_bytes = most_bytes;
    mapping_guard_start();
}

void regions_stop(void) {
    if (table.prefix) {
        regions_unregister(NULL);
        mapping_guard_stop();
        table.prefix = NULL;
    }
}

static size_t find_registered(const char *name) {
    size_t slot = 0;
    while (slot < NO_SLOT &&
           !(table.uses[slot].is_registered && strcmp(table.regions[slot].name, name) == 0)) {
        slot++;
    }
    return slot;
}

static bool check_text(td_context *context, const char *what, const char *text) {
    size_t size = strlen(text);
    return (size <= MAX_REGION_TEXT && text_utf8_length(text, size) == size) ||
           td_invalid(context, "a region's %s must be UTF-8 of at most %d bytes", what, MAX_REGION_TEXT);
}

// As for shm_open, the leading slash may be left out.
static const char *file_name(const char *key) {
    return key + (*key == '/');
}

static bool check_key(td_context *context, const char *key) {
    const char *prefix = file_name(table.prefix);
    return (strncmp(file_name(key), prefix, strlen(prefix)) == 0 && !strchr(file_name(key), '/')) ||
           td_invalid(
               context,
               "the key \"%s\" must start with \"%s\", which is the setting shared_memory, and have no "
               "further slash",
               key, table.prefix);
}

static bool check_room(td_context *context, const char *name, uint64_t size) {
    if (find_registered(name) != NO_SLOT) {
        return td_invalid(context, "the region \"%s\" is already registered; unregister it first", name);
    }
    if (table.registered_count == MAX_REGIONS) {
        return td_invalid(context, "%d regions are registered, which is the limit; unregister one",
                          MAX_REGIONS);
    }
    return size <= table.most_bytes - table.mapped_bytes ||
           td_fail(context, TD_TOO_LARGE,
                   "byte_size is %" PRIu64 " and other regions have %zu bytes, but together they may have "
                   "max_memory, which is %zu; unregister some, or raise it",
                   size, table.mapped_bytes, table.most_bytes);
}

static bool add(td_context *context, const char *name, const char *key, file_range range) {
    size_t slot = 0;
    while (slot < NO_SLOT && table.uses[slot].is_taken) {
        slot++;
    }
    if (slot == NO_SLOT) {
        return td_invalid(context, "too many unregistered regions are still in use; let their requests end");
    }
    shared_region *region = &table.regions[slot];
    region->range = range;
    region->data = mapping_open(slot, key, &region->range, &context->error);
    if (!region->data) {
        return false;
    }
    memcpy(region->name, name, strlen(name) + 1);
    memcpy(region->key, key, strlen(key) + 1);
    table.uses[slot].references = 1;
    table.uses[slot].is_taken = table.uses[slot].is_registered = true;
    table.registered_count++;
    table.mapped_bytes += range.size;
    return true;
}

bool regions_register(td_context *context, const char *name, const char *key, uint64_t offset,
                      uint64_t size) {
    if (!check_text(context, "name", name) || !check_text(context, "key", key) || !check_key(context, key)) {
        return false;
    }
    if (size == 0) {
        return td_invalid(context, "byte_size must be at least 1");
    }
    pthread_mutex_lock(&lock);
    bool added = check_room(context, name, size) &&
                 add(context, name, key, (file_range){.offset = offset, .size = size});
    pthread_mutex_unlock(&lock);
    return added;
}

// The caller has the lock. It is given up while a region is unmapped, which takes long for a large one.
static void drop_reference(size_t slot) {
    if (--table.uses[slot].references > 0) {
        return;
    }
    pthread_mutex_unlock(&lock);
    mapping_close(slot);
    pthread_mutex_lock(&lock);
    table.mapped_bytes -= table.regions[slot].range.size;
    table.uses[slot].is_taken = false;
}

void regions_unregister(const char *name) {
    pthread_mutex_lock(&lock);
    for (size_t slot = 0; slot < NO_SLOT; slot++) {
        if (table.uses[slot].is_registered && (!name || strcmp(table.regions[slot].name, name) == 0)) {
            table.uses[slot].is_registered = false;
            table.registered_count--;
            drop_reference(slot);
        }
    }
    pthread_mutex_unlock(&lock);
}

void regions_each(void (*visit)(const shared_region *region, void *state), void *state) {
    pthread_mutex_lock(&lock);
    for (size_t slot = 0; slot < NO_SLOT; slot++) {
        if (table.uses[slot].is_registered) {
            visit(&table.regions[slot], state);
        }
    }
    pthread_mutex_unlock(&lock);
}

// The first held slot from `slot` on, or NO_SLOT.
static size_t next_held(const region_holds *holds, size_t slot) {
    for (; slot < NO_SLOT; slot += 64 - slot % 64) {
        uint64_t rest = holds->slots[slot / 64] >> slot % 64;
        if (rest) {
            return slot + (size_t)__builtin_ctzll(rest);
        }
    }
    return NO_SLOT;
}

#define EACH_HELD(slot, holds)                                                                               \
    for (size_t slot = next_held(holds, 0); (slot) < NO_SLOT; (slot) = next_held(holds, (slot) + 1))

static bool contains(const td_shared *shared, const void *byte) {
    EACH_HELD(slot, (const region_holds *)shared) {
        // An empty view may point just past the end.
        if ((uintptr_t)byte - (uintptr_t)table.regions[slot].data <= table.regions[slot].range.size) {
            return true;
        }
    }
    return false;
}

const shared_region *regions_hold(td_context *context, region_holds *holds, const char *name) {
    EACH_HELD(slot, holds) {
        if (strcmp(table.regions[slot].name, name) == 0) {
            return &table.regions[slot];
        }
    }
    pthread_mutex_lock(&lock);
    size_t slot = find_registered(name);
    if (slot != NO_SLOT) {
        table.uses[slot].references++;
    }
    pthread_mutex_unlock(&lock);
    if (slot == NO_SLOT) {
        td_error_set(&context->error, TD_INVALID_ARGUMENT,
                     "there is no shared memory region \"%.64s\"; register it with this daemon first", name);
        return NULL;
    }
    holds->slots[slot / 64] |= (uint64_t)1 << slot % 64;
    holds->shared.contains = contains;
    return &table.regions[slot];
}

void regions_let_go(region_holds *holds) {
    if (!holds->shared.contains) {
        return;
    }
    pthread_mutex_lock(&lock);
    EACH_HELD(slot, holds) {
        drop_reference(slot);
    }
    pthread_mutex_unlock(&lock);
    *holds = (region_holds){0};
}

bool regions_check_intact(td_context *context, const region_holds *holds) {
    EACH_HELD(slot, holds) {
        if (mapping_is_lost(slot)) {
            return td_invalid(
                context,
                "the shared memory region \"%s\" has lost its pages, because its file was shrunk "
                "or /dev/shm is full; unregister it and register it again",
                table.regions[slot].name);
        }
    }
    return true;
}

void regions_blame(td_context *context, const region_holds *holds) {
    td_code code = context->error.code;
    if (holds && (code == TD_INVALID_ARGUMENT || code == TD_MALFORMED_BODY)) {
        td_error earlier = context->error;
        context->error.code = TD_OK;
        if (regions_check_intact(context, holds)) {
            context->error = earlier;
        }
    }
}
