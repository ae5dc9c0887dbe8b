// Cancellation, the parallel-for and the choice of kernels.
#include "tensord/context.h"

#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

bool td_simd_available(void) {
#ifdef __x86_64__
    unsigned a, b, c, d;
    bool f16c = __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C);
    return f16c && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

bool td_keep_going(td_context *context) {
    td_code reason = (td_code)atomic_load_explicit(td_cancel_flag(context), memory_order_relaxed);
    return reason == TD_OK || td_fail(context, reason, "the job was cancelled");
}

typedef struct {
    td_context *context;
    size_t total;
    size_t grain;
    td_piece_fn *run;
    void *argument;
} piece_split;

static void run_pieces(void *argument, size_t first, size_t last) {
    const piece_split *split = argument;
    for (size_t piece = first; piece < last; piece++) {
        if (td_is_cancelled(split->context)) {
            return;
        }
        size_t begin = piece * split->grain;
        split->run(split->argument, begin, begin + TD_MIN(split->grain, split->total - begin));
    }
}

bool td_parallel(td_context *context, size_t total, size_t grain, td_piece_fn *run, void *argument) {
    piece_split split = {context, total, TD_MAX(grain, 1), run, argument};
    if (total <= split.grain) {
        run_pieces(&split, 0, total != 0);
    } else if (!context->host->parallel(context, td_piece_count(total, split.grain), run_pieces, &split)) {
        return false;
    }
    return td_keep_going(context);
}

typedef struct {
    char *to;
    const char *from;
} byte_copy;

static void copy_piece(void *argument, size_t begin, size_t end) {
    const byte_copy *copy = argument;
    memcpy(copy->to + begin, copy->from + begin, end - begin);
}

bool td_copy(td_context *context, void *to, const void *from, size_t size) {
    return td_parallel(context, size, (size_t)1 << 20, copy_piece, &(byte_copy){to, from});
}
