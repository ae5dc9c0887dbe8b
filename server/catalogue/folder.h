// Reads the files of the pipelines folder, and remembers them so that a change can be noticed.
#ifndef SERVER_CATALOGUE_FOLDER_H
#define SERVER_CATALOGUE_FOLDER_H

#include "server/formats/format.h"

#include <dirent.h>
#include <sys/stat.h>

// Which file a path leads to through any links, and which version of it. All zero where there is none.
typedef struct {
    uint64_t device, inode, size;
    struct timespec modified, changed;
} file_stamp;

typedef struct {
    // With the folder before it.
    char *path;
    file_stamp stamp;
    // As a constant it gives its bytes, whatever they are.
    bool is_raw;
} folder_file;

// The files that one load looked at.
typedef struct {
    const char *path;
    int (*is_listed)(const struct dirent *entry);
    // -1 where the folder could not be read.
    int listed_count;
    folder_file *files;
    size_t file_count;
} folder;

bool file_stamps_equal(const file_stamp *a, const file_stamp *b);

// Forgets all files, and lists the folder in the order of names. The caller frees the entries and the list.
TD_CHECKED bool folder_list(folder *source, struct dirent ***entries, td_error *error);

// Stamps and remembers a file, even a missing one. `name` must be relative and stay within the folder. The
// path in `file` lasts until folder_forget.
TD_CHECKED bool folder_find(folder *source, const char *name, folder_file *file, td_error *error);

// Reads the version that was stamped into an arena. TD_OVERLOADED means that the file is being written.
TD_CHECKED bool folder_read(td_context *arena, const folder_file *file, size_t max_size, byte_span *bytes);

// Fails with TD_OVERLOADED if the system can tell that a program has the file open for writing.
TD_CHECKED bool folder_check_no_writer(td_context *context, const folder_file *file);

// Whether the listing or any remembered file differs now.
bool folder_has_changed(const folder *source);

void folder_forget(folder *source);

#endif
