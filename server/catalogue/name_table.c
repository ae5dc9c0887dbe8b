#include "server/catalogue/name_table.h"

#include <string.h>
#include <zlib.h>

typedef struct name_entry {
    const char *name;
    size_t length;
    void *item;
} name_entry;

// The entry with this name, or the empty one where it belongs. At most half of the entries are in use.
static name_entry *probe(const name_table *table, const char *name, size_t length) {
    for (size_t at = crc32_z(0, (const Bytef *)name, length);; at++) {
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
