// The regions of shared memory that clients have registered. A process has one table, as it has one handler
// for SIGBUS, and any thread may use it.
#ifndef SERVER_REGIONS_REGIONS_H
#define SERVER_REGIONS_REGIONS_H

#include "server/regions/mapping.h"
#include "tensord/shared.h"

#define MAX_REGIONS 1024
#define MAX_REGION_TEXT 255

// It does not change while it is held.
typedef struct {
    char name[MAX_REGION_TEXT + 1];
    char key[MAX_REGION_TEXT + 1];
    file_range range;
    uint8_t *data;
} shared_region;

// The regions that one request uses, which stay mapped until it lets go. It starts zeroed.
typedef struct {
    td_shared shared;
    // A bit for each slot.
    uint64_t slots[MAPPING_SLOTS / 64];
} region_holds;

// `prefix` lasts until regions_stop. All regions together may map `most_bytes`.
void regions_start(const char *prefix, size_t most_bytes);

// No region may be held. It is safe without a start.
void regions_stop(void);

TD_CHECKED bool regions_register(td_context *context, const char *name, const char *key, uint64_t offset,
                                 uint64_t size);

// NULL stands for all. An unknown name is no error.
void regions_unregister(const char *name);

// `visit` must not use the table.
void regions_each(void (*visit)(const shared_region *region, void *state), void *state);

// A name gives a request the same region each time, even if its job is run again. NULL with the error set.
const shared_region *regions_hold(td_context *context, region_holds *holds, const char *name);
void regions_let_go(region_holds *holds);

// Fails if a held region has lost its pages.
TD_CHECKED bool regions_check_intact(td_context *context, const region_holds *holds);

// For a failed call: a lost region replaces the error, which its zeros may have caused. `holds` may be NULL.
void regions_blame(td_context *context, const region_holds *holds);

#endif
