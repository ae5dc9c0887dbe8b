#include "server/catalogue/name_table.h"

#include <pthread.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#define PRIME (((uint64_t)1 << 61) - 1)

typedef struct name_entry {
    const char *name;
    size_t length;
    void *item;
} name_entry;

static uint64_t key;

static void choose_key(void) {
    // The clock and an address stand in only where the system gives no random bytes.
    key = ((uint64_t)time(NULL) ^ (uintptr_t)&key) * 0x9E3779B97F4A7C15;
    (void)!getrandom(&key, sizeof key, GRND_NONBLOCK);
    key %= PRIME;
}

// The name's bytes as a polynomial, at a secret point, so that a stranger cannot choose names that collide.
static uint64_t hash(const char *name, size_t length) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_key);
    uint64_t sum = 1;
    for (size_t at = 0; at < length; at++) {
        unsigned __int128 product = (unsigned __int128)(sum + (uint8_t)name[at]) * key;
        sum = (uint64_t)(product & PRIME) + (uint64_t)(product >> 61);
        sum = (sum & PRIME) + (sum >> 61);
    }
    return sum;
}

// The entry with this name, or the empty one where it belongs. At most half of the entries are in use.
static name_entry *probe(const name_table *table, const char *name, size_t length) {
    for (size_t at = hash(name, length);; at++) {
        name_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->item || (entry->length == length && memcmp(entry->name, name, length) == 0)) {
            return entry;
        }
    }
}

void *name_table_find(const name_table *table, const char *name, size_t length) {
    return table->count ? probe(table, name, length)->item : NULL;
}

static bool grow(td_context *context, name_table *table) {
    name_table grown = {.count = table->count, .capacity = table->capacity ? 2 * table->capacity : 16};
    grown.entries = td_allocate_zeroed(context, grown.capacity, sizeof *grown.entries);
    for (size_t i = 0; grown.entries && i < table->capacity; i++) {
        const name_entry *entry = &table->entries[i];
        if (!td_keep_going(context)) {
            return false;
        }
        if (entry->item) {
            *probe(&grown, entry->name, entry->length) = *entry;
        }
    }
    if (grown.entries) {
        td_free(context, table->entries);
        *table = grown;
    }
    return grown.entries != NULL;
}

bool name_table_add(td_context *context, name_table *table, const char *name, size_t length, void *item) {
    if (2 * table->count >= table->capacity && !grow(context, table)) {
        return false;
    }
    *probe(table, name, length) = (name_entry){name, length, item};
    table->count++;
    return true;
}
