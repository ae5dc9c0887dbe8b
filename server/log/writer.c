// Callers fill one buffer while the thread writes the other. Unlike a ring, a quiet daemon touches only the
// first page of each.
#include "server/log/writer.h"

#include "server/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define CAPACITY ((size_t)512 * 1024)
// After a write the thread lets lines gather for GATHER_MS, or until they come to HURRY_SIZE.
#define GATHER_MS 10
#define HURRY_SIZE (CAPACITY / 8)
#define STOP_PATIENCE_MS 1000

static char buffers[2][CAPACITY];

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work, ended;
    // All below is under the lock.
    int filling;
    size_t used;
    bool running, asleep, stopping;
    uint64_t lost;
    log_notice_fn *notice;
} shared = {
    .lock = PTHREAD_MUTEX_INITIALIZER, .work = PTHREAD_COND_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

// The thread's own.
static uint64_t lost_and_told;
static bool line_unfinished;

// Waits as long as the reader takes, and returns how much went out before an error.
static size_t write_all(const char *text, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t count = write(STDERR_FILENO, text + done, size - done);
        if (count > 0) {
            done += (size_t)count;
            line_unfinished = text[done - 1] != '\n';
        } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
            struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
            if (poll(&output, 1, -1) > 0 && !(output.revents & POLLOUT)) {
                break;
            }
        } else {
            break;
        }
    }
    return done;
}

// Returns the number of lines that did not go out whole.
static uint64_t write_lines(const char *text, size_t size) {
    bool at_line_start = !line_unfinished || write_all("\n", 1) == 1;
    uint64_t lost = 0;
    for (size_t i = at_line_start ? write_all(text, size) : 0; i < size; i++) {
        lost += text[i] == '\n';
    }
    return lost;
}

// These two are entered and left with the lock held.
static bool write_batch(void) {
    const char *text = buffers[shared.filling];
    size_t size = shared.used;
    shared.filling = !shared.filling;
    shared.used = 0;
    pthread_mutex_unlock(&shared.lock);
    uint64_t lost = write_lines(text, size);
    pthread_mutex_lock(&shared.lock);
    shared.lost += lost;
    return lost == 0;
}

static void tell_of_losses(void) {
    uint64_t lost = shared.lost;
    log_notice_fn *notice = shared.notice;
    pthread_mutex_unlock(&shared.lock);
    log_line line;
    notice(&line, lost - lost_and_told);
    if (write_lines(line.text, line.size) == 0) {
        lost_and_told = lost;
    }
    pthread_mutex_lock(&shared.lock);
}

static void *run(void *unused) {
    pthread_mutex_lock(&shared.lock);
    while (shared.used > 0 || !shared.stopping) {
        if (shared.used == 0) {
            shared.asleep = true;
            pthread_cond_wait(&shared.work, &shared.lock);
            continue;
        }
        if (write_batch() && shared.lost > lost_and_told) {
            tell_of_losses();
        }
        if (!shared.stopping && shared.used < HURRY_SIZE) {
            struct timespec deadline = clock_after_ms(GATHER_MS);
            pthread_cond_clockwait(&shared.work, &shared.lock, CLOCK_MONOTONIC, &deadline);
        }
    }
    shared.running = false;
    pthread_cond_broadcast(&shared.ended);
    pthread_mutex_unlock(&shared.lock);
    return unused;
}

// Left free, the descriptor would go to the next socket, and the log with it.
static void occupy_closed_stderr(void) {
    if (fcntl(STDERR_FILENO, F_GETFD) >= 0) {
        return;
    }
    int sink = open("/dev/null", O_WRONLY);
    if (sink >= 0 && sink != STDERR_FILENO) {
        dup2(sink, STDERR_FILENO);
        close(sink);
    }
}

// The thread inherits a full mask, which also turns SIGPIPE and SIGXFSZ into plain errors.
static int spawn(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error == 0) {
        pthread_setname_np(thread, "tensord-log");
        pthread_detach(thread);
    }
    return error;
}

bool log_writer_start(log_notice_fn *notice) {
    occupy_closed_stderr();
    pthread_mutex_lock(&shared.lock);
    shared.notice = notice;
    shared.stopping = false;
    // A thread that an earlier stop gave up on carries on.
    int error = shared.running ? 0 : spawn();
    shared.running = error == 0;
    pthread_mutex_unlock(&shared.lock);
    errno = error;
    return error == 0;
}

void log_writer_stop(void) {
    struct timespec deadline = clock_after_ms(STOP_PATIENCE_MS);
    pthread_mutex_lock(&shared.lock);
    shared.stopping = true;
    pthread_cond_signal(&shared.work);
    int error = 0;
    while (shared.running && error == 0) {
        error = pthread_cond_clockwait(&shared.ended, &shared.lock, CLOCK_MONOTONIC, &deadline);
    }
    pthread_mutex_unlock(&shared.lock);
}

void log_writer_add(const log_line *line) {
    bool wake = false;
    pthread_mutex_lock(&shared.lock);
    if (line->size > CAPACITY - shared.used) {
        shared.lost++;
    } else {
        memcpy(buffers[shared.filling] + shared.used, line->text, line->size);
        wake = shared.asleep || (shared.used < HURRY_SIZE && shared.used + line->size >= HURRY_SIZE);
        shared.used += line->size;
        shared.asleep = false;
    }
    pthread_mutex_unlock(&shared.lock);
    if (wake) {
        pthread_cond_signal(&shared.work);
    }
}

uint64_t log_writer_lost(void) {
    pthread_mutex_lock(&shared.lock);
    uint64_t lost = shared.lost;
    pthread_mutex_unlock(&shared.lock);
    return lost;
}
