// One file of constants, in memory. Every pipeline and snapshot that names the file shares it.
#ifndef SERVER_CATALOGUE_CONSTANT_H
#define SERVER_CATALOGUE_CONSTANT_H

#include "server/catalogue/arena.h"
#include "server/catalogue/folder.h"

typedef enum { CONSTANT_FORMATTED, CONSTANT_LINES, CONSTANT_RAW } constant_kind;

typedef struct {
    atomic_size_t references;
    file_stamp stamp;
    constant_kind kind;
    // It holds the tensors and this struct.
    td_context *arena;
    // Each has a name, which may be "", and a tensor without a buffer. A raw file is one of uint8.
    td_values tensors;
} constant_file;

// The caller gets the one reference. NULL with the error set.
TD_CHECKED constant_file *constant_file_load(arena_pool *pool, const folder_file *file, td_error *error);

// Whether loading `file` would give the same.
bool constant_file_is(const constant_file *loaded, const folder_file *file);

void constant_file_release(constant_file *loaded);

#endif
