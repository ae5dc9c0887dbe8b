// A client's shared memory, mapped so that it is safe to touch whatever the client does to its file.
//
// A page that the file no longer has raises SIGBUS. The handler then puts zeros in place of the whole mapping
// and marks it as lost, and the thread goes on. Any other SIGBUS is as fatal as it was.
#ifndef SERVER_REGIONS_MAPPING_H
#define SERVER_REGIONS_MAPPING_H

#include "tensord/context.h"

#include <sys/types.h>

#define MAPPING_SLOTS 2048

// Bytes of a file, by which two mappings of it are compared.
typedef struct {
    dev_t device;
    ino_t inode;
    uint64_t offset, size;
} file_range;

void mapping_guard_start(void);
void mapping_guard_stop(void);

// Maps the offset and size of `range` in a free slot, and fills in the rest of it. NULL with the error set.
uint8_t *mapping_open(size_t slot, const char *key, file_range *range, td_error *error);
void mapping_close(size_t slot);

bool mapping_is_lost(size_t slot);

#endif
