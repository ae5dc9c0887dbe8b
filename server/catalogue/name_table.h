// Finds things by name in constant time, so that a reader's work stays linear in the size of its graph.
#ifndef SERVER_CATALOGUE_NAME_TABLE_H
#define SERVER_CATALOGUE_NAME_TABLE_H

#include "tensord/context.h"

// Zeroed, it is empty. It borrows the names, and its memory is held by the scope around name_table_add.
typedef struct {
    struct name_entry *entries;
    size_t count;
    size_t capacity;
} name_table;

// NULL where the name is not there. It need not be terminated.
void *name_table_find(const name_table *table, const char *name, size_t length);

// The name must be new, and `item` is not NULL.
TD_CHECKED bool name_table_add(td_context *context, name_table *table, const char *name, size_t length,
                               void *item);

#endif
