#include "server/regions/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// The handler can take no lock. `start` is set last and cleared first, and is NULL in a free slot.
static struct {
    uint8_t *_Atomic start;
    atomic_size_t size;
    atomic_bool is_lost;
} slots[MAPPING_SLOTS];

static struct sigaction earlier_action;

// One mapping takes the place of one, so faults cannot use up the process's mappings. The bare system call
// keeps a sanitizer's wrapper, which is not safe in a handler, out of it.
static bool replace_with_zeros(uintptr_t address) {
    for (size_t i = 0; i < MAPPING_SLOTS; i++) {
        uint8_t *start = slots[i].start;
        size_t size = slots[i].size;
        if (start && address - (uintptr_t)start < size && start == slots[i].start) {
            slots[i].is_lost = true;
            return syscall(SYS_mmap, start, size, (long)(PROT_READ | PROT_WRITE),
                           (long)(MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE), -1L, 0L) != -1;
        }
    }
    return false;
}

static void on_bus_error(int number, siginfo_t *info, void *unused) {
    (void)unused;
    int saved = errno;
    bool is_fault = info->si_code > 0;
    if (!is_fault || !replace_with_zeros((uintptr_t)info->si_addr)) {
        // A fault happens again on return. A signal that was sent does not.
        mapping_guard_stop();
        if (!is_fault) {
            (void)raise(number);
        }
    }
    errno = saved;
}

void mapping_guard_start(void) {
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              &earlier_action);
}

void mapping_guard_stop(void) {
    sigaction(SIGBUS, &earlier_action, NULL);
}

static bool check_file(int file, const char *key, file_range *range, td_error *error) {
    struct stat status;
    // A second link could give a name with the prefix to a file that is not meant for the daemon.
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink > 1) {
        td_error_set(error, TD_INVALID_ARGUMENT, "the key \"%s\" must name a regular file with one link",
                     key);
        return false;
    }
    uint64_t size = (uint64_t)status.st_size;
    if (range->offset > size || range->size > size - range->offset) {
        td_error_set(error, TD_INVALID_ARGUMENT,
                     "offset %" PRIu64 " and byte_size %" PRIu64 " reach beyond the %" PRIu64
                     " bytes of the key \"%s\"",
                     range->offset, range->size, size, key);
        return false;
    }
    range->device = status.st_dev;
    range->inode = status.st_ino;
    return true;
}

static uint8_t *map_file(size_t slot, int file, const file_range *range, td_error *error) {
    size_t lead = range->offset % (size_t)getpagesize();
    uint8_t *start = mmap(NULL, lead + range->size, PROT_READ | PROT_WRITE, MAP_SHARED, file,
                          (off_t)(range->offset - lead));
    if (start == MAP_FAILED) {
        td_error_set(error, TD_OVERLOADED, "the system cannot map the region: %s", strerror(errno));
        return NULL;
    }
    slots[slot].is_lost = false;
    slots[slot].size = lead + range->size;
    slots[slot].start = start;
    return start + lead;
}

uint8_t *mapping_open(size_t slot, const char *key, file_range *range, td_error *error) {
    int file = shm_open(key, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0);
    if (file < 0) {
        td_error_set(
            error, errno == EMFILE || errno == ENFILE ? TD_OVERLOADED : TD_INVALID_ARGUMENT,
            "cannot open the key \"%s\": %s; it must be a regular file in the daemon's /dev/shm that "
            "its user may read and write",
            key, strerror(errno));
        return NULL;
    }
    uint8_t *data = check_file(file, key, range, error) ? map_file(slot, file, range, error) : NULL;
    close(file);
    return data;
}

void mapping_close(size_t slot) {
    munmap(atomic_exchange(&slots[slot].start, NULL), slots[slot].size);
}

bool mapping_is_lost(size_t slot) {
    return slots[slot].is_lost;
}
