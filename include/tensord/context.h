// What a job lends to the code that it runs: memory, threads, a cancel flag and a place for the error.
//
// Functions that can fail return false or NULL with the error set. They need no clean-up path, since the
// context owns every allocation. A context belongs to one thread; pieces of td_parallel only compute.
#ifndef TENSORD_CONTEXT_H
#define TENSORD_CONTEXT_H

#include "tensord/error.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// Every allocation is aligned to TD_ALIGNMENT. A tensor's data may be aligned to its element only.
#define TD_ALIGNMENT 64

#define TD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TD_MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct td_context td_context;
typedef struct td_buffer td_buffer;
typedef struct td_shared td_shared;

// Works on items [begin, end). It runs on any thread, within 256 KiB of stack.
typedef void td_piece_fn(void *argument, size_t begin, size_t end);

typedef struct {
    // Never waits. Returns uninitialised memory, or NULL with the error set.
    void *(*allocate)(td_context *context, size_t size);
    // As realloc, on the same terms.
    void *(*resize)(td_context *context, void *memory, size_t size, size_t new_size);
    void (*release)(td_context *context, void *memory, size_t size);
    // Calls `run` once for each of the pieces [i, i + 1) of [0, pieces), and returns when all have.
    // It may refuse the work instead, with the error set.
    bool (*parallel)(td_context *context, size_t pieces, td_piece_fn *run, void *argument);
    // See td_expect_work. NULL where the host does not care.
    bool (*expect_work)(td_context *context, size_t bytes);
} td_host;

struct td_context {
    const td_host *host;
    void *host_data;
    bool simd;
    // The job's context, where this one belongs to one of its tasks. Else NULL.
    const td_context *owner;
    // The most bytes to which the images of one op may be decoded: max_body. 0 sets no limit.
    size_t max_pixel_bytes;
    // TD_OK, or the td_code with which another thread asks the job to stop.
    atomic_int cancel;
    td_error error;
    // Live buffers, newest first, and the number of buffers made so far.
    td_buffer *buffers;
    uint64_t serial;
    // NULL unless the job has tensors in shared memory.
    td_shared *shared;
};

// Whether this CPU runs the AVX2 kernels. `simd` above may be true only if it does.
bool td_simd_available(void);

// Both set the error and give false: `return td_invalid(context, "stride is %d", stride);`
#define td_fail(context, code, ...) (td_error_set(&(context)->error, code, __VA_ARGS__), false)
#define td_invalid(context, ...) td_fail(context, TD_INVALID_ARGUMENT, __VA_ARGS__)

// The flag that stops this context's work, for a kernel that sees no context.
static inline const atomic_int *td_cancel_flag(const td_context *context) {
    return &(context->owner ? context->owner : context)->cancel;
}

// It sets no error, so any thread may ask. A long piece of td_parallel may just return, since that then
// fails.
static inline bool td_is_cancelled(const td_context *context) {
    return atomic_load_explicit(td_cancel_flag(context), memory_order_relaxed) != TD_OK;
}

// False, with the error set, once the job is cancelled. Serial loops ask about every megabyte.
TD_CHECKED bool td_keep_going(td_context *context);

// Announces serial work that takes as long as going through this many bytes, where neither its memory nor
// its pieces show that. It fails if the job must start over among the large ones.
TD_CHECKED static inline bool td_expect_work(td_context *context, size_t bytes) {
    return !context->host->expect_work || context->host->expect_work(context, bytes);
}

// Covers [0, total) with pieces of `grain` items (the last may be shorter), on as many cores as are idle.
// Piece number `begin / grain` is the same on every run. A cancelled job stops between pieces, and fails.
TD_CHECKED bool td_parallel(td_context *context, size_t total, size_t grain, td_piece_fn *run,
                            void *argument);

// Work that allocates and may fail, unlike a piece. All that it allocates in `own` is freed when it returns.
typedef bool td_task_fn(td_context *own, void *argument, size_t index);

// Runs `count` tasks on as many cores as are idle, each with a context that draws on this one's budget. A
// lone task may use td_parallel; in one of several that runs on the task's thread. The error is that of the
// lowest index that failed.
TD_CHECKED bool td_parallel_tasks(td_context *context, size_t count, td_task_fn *run, void *argument);

// Lowers `*least` to `place`. Pieces report faults this way, so the earliest wins whatever their order.
static inline void td_keep_least(atomic_size_t *least, size_t place) {
    size_t known = *least;
    while (place < known && !atomic_compare_exchange_weak(least, &known, place)) {
    }
}

// memcpy that can be cancelled, on as many cores as are idle.
TD_CHECKED bool td_copy(td_context *context, void *to, const void *from, size_t size);

static inline size_t td_piece_count(size_t total, size_t grain) {
    return total / grain + (total % grain != 0);
}

// Uninitialised room for `count` items, held until the scope around the call closes. The product is checked.
TD_CHECKED void *td_allocate(td_context *context, size_t count, size_t item_size);
TD_CHECKED void *td_allocate_zeroed(td_context *context, size_t count, size_t item_size);

// As realloc, for memory from td_allocate that nothing has retained. Large blocks move without a copy.
TD_CHECKED void *td_resize(td_context *context, void *memory, size_t count, size_t item_size);

// A copy of the text, with a terminating zero.
TD_CHECKED char *td_copy_text(td_context *context, const char *text, size_t length);

// Drops the scope's hold on memory from td_allocate ahead of time. NULL is fine.
void td_free(td_context *context, void *memory);

// The buffer behind memory from td_allocate. A retained buffer outlives its scope. NULL is fine for all
// three.
td_buffer *td_buffer_of(const void *memory);
void td_retain(td_buffer *buffer);
void td_release(td_context *context, td_buffer *buffer);

// Keeps the allocation that holds this byte until the job ends. Memory that is not the context's, such as the
// request's body, is left alone. It searches the live buffers, so call it once for a text, not for each part.
void td_keep_to_end(td_context *context, const void *byte);

typedef uint64_t td_scope;

td_scope td_scope_open(const td_context *context);

// Drops the scope's hold on everything allocated since it was opened.
void td_scope_close(td_context *context, td_scope scope);

// The same, but `memory` passes to the scope outside. It came from td_allocate, or is NULL.
void td_scope_close_keeping(td_context *context, td_scope scope, void *memory);

// Turns one of the caller's references into the scope's hold, as if the buffer had just been allocated.
void td_scope_adopt(td_context *context, td_buffer *buffer);

// Frees everything allocated since the scope was opened, retained or not. Scope 0 is the whole job.
void td_scope_discard(td_context *context, td_scope scope);

#endif
