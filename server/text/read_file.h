#ifndef SERVER_TEXT_READ_FILE_H
#define SERVER_TEXT_READ_FILE_H

#include <stddef.h>

// A small file of the operator's, whole and zero-terminated, to be freed by the caller. NULL with errno set.
char *read_file(const char *path, size_t *size);

#endif
