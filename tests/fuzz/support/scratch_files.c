#include "tests/fuzz/support/scratch_files.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/tensord-fuzz-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    (void)nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

scratch_path scratch_path_of(const char *name) {
    static bool made;
    made = made || (mkdtemp(folder) && atexit(remove_folder) == 0);
    fuzz_require(made, "cannot create %s", folder);
    scratch_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

scratch_path scratch_write(const char *name, byte_span bytes) {
    scratch_path path = scratch_path_of(name);
    for (char *slash = strchr(path.text + sizeof folder, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path.text, 0700);
        *slash = '/';
    }
    // O_TRUNC would make ext4 write the file to the disk on every close.
    int file = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    fuzz_require(file >= 0 && write(file, bytes.data, bytes.size) == (ssize_t)bytes.size &&
                     ftruncate(file, (off_t)bytes.size) == 0 && close(file) == 0,
                 "cannot write %s", path.text);
    return path;
}
