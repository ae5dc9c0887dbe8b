#include "server/http/socket_file.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define FILE_MODE 0660

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

// 0, or the reason why a connection fails.
static int try_connecting(const struct sockaddr_un *address) {
    int probe = new_socket();
    if (probe < 0) {
        return errno;
    }
    int failure = connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 ? 0 : errno;
    close(probe);
    return failure;
}

// NULL, or what keeps the path from being used.
static const char *clear_path(const struct sockaddr_un *address) {
    struct stat found;
    if (lstat(address->sun_path, &found) != 0) {
        return errno == ENOENT ? NULL : strerror(errno);
    }
    if (!S_ISSOCK(found.st_mode)) {
        return "a file that is not a socket is there; move it, or choose another path with --socket";
    }
    int failure = try_connecting(address);
    // The last two are a full backlog and a socket of another type.
    if (failure == 0 || failure == EAGAIN || failure == EPROTOTYPE) {
        return "another program listens there; stop it, or choose another path with --socket";
    }
    if (failure != ECONNREFUSED) {
        return strerror(failure);
    }
    return unlink(address->sun_path) == 0 ? NULL : strerror(errno);
}

// The mask gives the file its mode as it appears. It is the whole process's, but no other thread makes files.
static bool bind_with_mode(int listener, const struct sockaddr_un *address) {
    mode_t mask = umask(ACCESSPERMS & ~FILE_MODE);
    bool is_bound = bind(listener, (const struct sockaddr *)address, sizeof *address) == 0;
    umask(mask);
    return is_bound;
}

static int refuse(const char *path, const char *reason, td_error *error) {
    td_error_set(error, TD_INTERNAL, "cannot listen on the socket %s: %s", path, reason);
    return -1;
}

int socket_file_listen(socket_file *file, const char *path, td_error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length >= sizeof address.sun_path) {
        td_error_set(error, TD_INVALID_ARGUMENT,
                     "socket: the path has %zu bytes, and that of a Unix socket may have at most %zu", length,
                     sizeof address.sun_path - 1);
        return -1;
    }
    memcpy(address.sun_path, path, length + 1);
    const char *obstacle = clear_path(&address);
    if (obstacle) {
        return refuse(path, obstacle, error);
    }
    int listener = new_socket();
    if (listener < 0) {
        return refuse(path, strerror(errno), error);
    }
    struct stat made;
    if (!bind_with_mode(listener, &address) || listen(listener, SOMAXCONN) != 0 || lstat(path, &made) != 0) {
        refuse(path, strerror(errno), error);
        close(listener);
        return -1;
    }
    *file = (socket_file){path, made.st_dev, made.st_ino};
    return listener;
}

void socket_file_remove(socket_file *file) {
    struct stat found;
    if (file->path && lstat(file->path, &found) == 0 && found.st_dev == file->device &&
        found.st_ino == file->inode) {
        unlink(file->path);
    }
    file->path = NULL;
}
