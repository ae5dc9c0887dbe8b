#include "server/catalogue/folder.h"

#include "server/catalogue/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

// A file is read once it has not changed for this long. That outlasts the pauses of most writers, and the
// clock tick within which a second write would leave the file's times as they were.
#define QUIET_MS 200
#define READ_STEP ((size_t)4 << 20)

static file_stamp stamp_of(const struct stat *status) {
    return (file_stamp){status->st_dev, status->st_ino, (uint64_t)status->st_size, status->st_mtim,
                        status->st_ctim};
}

static file_stamp stamp_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? stamp_of(&status) : (file_stamp){0};
}

static bool times_equal(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool file_stamps_equal(const file_stamp *a, const file_stamp *b) {
    return a->device == b->device && a->inode == b->inode && a->size == b->size &&
           times_equal(a->modified, b->modified) && times_equal(a->changed, b->changed);
}

// A lack of descriptors or memory passes, so it gets the code that has a load tried again.
static td_code code_of_errno(void) {
    return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? TD_OVERLOADED : TD_INVALID_ARGUMENT;
}

bool folder_list(folder *source, struct dirent ***entries, td_error *error) {
    folder_forget(source);
    source->listed_count = scandir(source->path, entries, source->is_listed, alphasort);
    if (source->listed_count < 0) {
        td_error_set(error, code_of_errno(), "cannot read the folder: %s", strerror(errno));
    }
    return source->listed_count >= 0;
}

static bool stays_within(const char *name) {
    for (const char *part = name; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", 2) == 0) {
            return false;
        }
        part += length;
    }
    return name[0] != '\0' && name[0] != '/';
}

bool folder_find(folder *source, const char *name, folder_file *file, td_error *error) {
    if (!stays_within(name)) {
        td_error_set(error, TD_INVALID_ARGUMENT,
                     "a path is relative to the folder, and may not be empty, be absolute or hold ..");
        return false;
    }
    folder_file *files = reallocarray(source->files, source->file_count + 1, sizeof *files);
    source->files = files ? files : source->files;
    if (!files || asprintf(&file->path, "%s/%s", source->path, name) < 0) {
        td_error_set(error, TD_OVERLOADED, "the system has no memory to load it with");
        return false;
    }
    file->stamp = stamp_at(file->path);
    file->is_raw = false;
    files[source->file_count++] = *file;
    return true;
}

static bool wait_until_quiet(td_context *arena, const file_stamp *stamp) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age_ms = ((double)now.tv_sec - (double)stamp->changed.tv_sec) * 1e3 +
                    (double)(now.tv_nsec - stamp->changed.tv_nsec) / 1e6;
    return arena_sleep(arena, age_ms < QUIET_MS ? QUIET_MS - (uint64_t)TD_MAX(age_ms, 0) : 0);
}

static bool fail_changing(td_context *context) {
    return td_fail(context, TD_OVERLOADED, "the file is being written");
}

static bool check_unchanged(td_context *context, int descriptor, const file_stamp *expected) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return td_fail(context, code_of_errno(), "%s", strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        return td_invalid(context, "it is not a regular file");
    }
    file_stamp found = stamp_of(&status);
    return file_stamps_equal(&found, expected) || fail_changing(context);
}

static bool read_all(td_context *context, int descriptor, size_t size, byte_span *bytes) {
    uint8_t *data = td_allocate(context, size, 1);
    if (!data) {
        return false;
    }
    for (size_t filled = 0; filled < size && td_keep_going(context);) {
        ssize_t count = read(descriptor, data + filled, TD_MIN(size - filled, READ_STEP));
        if (count == 0) {
            return fail_changing(context);
        }
        if (count < 0 && errno != EINTR) {
            return td_fail(context, code_of_errno(), "%s", strerror(errno));
        }
        filled += count > 0 ? (size_t)count : 0;
    }
    *bytes = (byte_span){data, size, td_buffer_of(data)};
    return td_keep_going(context);
}

// Without O_NONBLOCK, a named pipe would hold the load up for ever.
static int open_file(td_context *context, const folder_file *file) {
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        td_error_set(&context->error, code_of_errno(), "%s", strerror(errno));
    }
    return descriptor;
}

bool folder_read(td_context *arena, const folder_file *file, size_t max_size, byte_span *bytes) {
    const file_stamp *stamp = &file->stamp;
    if (stamp->size > max_size) {
        return td_fail(arena, TD_TOO_LARGE, "the file has %zu bytes, but may have %zu", (size_t)stamp->size,
                       max_size);
    }
    int descriptor = wait_until_quiet(arena, stamp) ? open_file(arena, file) : -1;
    if (descriptor < 0) {
        return false;
    }
    bool is_read = check_unchanged(arena, descriptor, stamp) &&
                   read_all(arena, descriptor, stamp->size, bytes) &&
                   check_unchanged(arena, descriptor, stamp);
    close(descriptor);
    return is_read;
}

// Network file systems refuse a lease for other reasons than a writer.
static bool has_local_leases(int descriptor) {
    struct statfs system;
    if (fstatfs(descriptor, &system) != 0) {
        return false;
    }
    uint32_t type = (uint32_t)system.f_type;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
           type == TMPFS_MAGIC || type == OVERLAYFS_SUPER_MAGIC;
}

// Linux refuses a read lease with EAGAIN while a file is open for writing. The lease ends with the close. A
// writer that arrives in between raises a signal, so that is set to one which is ignored by default.
bool folder_check_no_writer(td_context *context, const folder_file *file) {
    int descriptor = open_file(context, file);
    if (descriptor < 0) {
        return false;
    }
    bool has_writer = has_local_leases(descriptor) && fcntl(descriptor, F_SETSIG, SIGURG) == 0 &&
                      fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    close(descriptor);
    return !has_writer || td_fail(context, TD_OVERLOADED, "a program has the file open for writing");
}

static int count_listed(const folder *source) {
    DIR *listing = opendir(source->path);
    if (!listing) {
        return -1;
    }
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        count += source->is_listed(entry) != 0;
    }
    closedir(listing);
    return count;
}

// Every listed file is remembered, so a new one shows in their number or else as another's absence.
bool folder_has_changed(const folder *source) {
    for (size_t i = 0; i < source->file_count; i++) {
        file_stamp now = stamp_at(source->files[i].path);
        if (!file_stamps_equal(&now, &source->files[i].stamp)) {
            return true;
        }
    }
    return count_listed(source) != source->listed_count;
}

void folder_forget(folder *source) {
    for (size_t i = 0; i < source->file_count; i++) {
        free(source->files[i].path);
    }
    free(source->files);
    source->files = NULL;
    source->file_count = 0;
}
