// The Unix socket's file, from taking its path to giving it back.
#ifndef SERVER_HTTP_SOCKET_FILE_H
#define SERVER_HTTP_SOCKET_FILE_H

#include "tensord/error.h"

#include <sys/types.h>

typedef struct {
    // NULL while there is no file to remove.
    const char *path;
    dev_t device;
    ino_t inode;
} socket_file;

// The listening socket, or -1. Only a socket that nobody listens on is replaced.
int socket_file_listen(socket_file *file, const char *path, td_error *error);

// Leaves alone a file that has taken its place. Call it before closing the socket, which keeps the inode's
// number from being reused.
void socket_file_remove(socket_file *file);

#endif
