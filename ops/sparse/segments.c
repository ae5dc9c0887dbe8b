// Marks the first entry of every run, selects those entries, and then mends the values of the longer runs.
#include "ops/sparse/segments.h"

#include "ops/core/sums.h"
#include "ops/sparse/entries.h"
#include "ops/sparse/reduced_dtypes.h"

// A long run looks at the cancel flag once in this many entries.
#define CANCEL_STEP ((size_t)1 << 18)

typedef struct run_merge run_merge;

// Reduces the values [begin, end) into the result's value number `place`. False where it does not fit.
typedef bool reduce_fn(const run_merge *merge, size_t begin, size_t end, size_t place);

struct run_merge {
    const td_context *context;
    const td_sparse *array;
    // 1 where a run starts.
    uint8_t *heads;
    sparse_reduction reduction;
    reduce_fn *reduce;
    const void *from;
    void *to;
    atomic_size_t first_misfit;
};

static bool goes_on(const run_merge *merge, size_t entry, size_t end) {
    return entry < end && (entry % CANCEL_STEP != 0 || !td_is_cancelled(merge->context));
}

// No run of integers is long enough to overflow 128 bits.
#define WIDEST(sum_type) __typeof__(_Generic((sum_type)0, double : 0.0, default : (__int128)0))

#define X(dtype, type, sum_type, widen, narrow, is_nan)                                                      \
    static bool add_##dtype(const run_merge *merge, size_t begin, size_t end, size_t place) {                \
        const type *from = merge->from;                                                                      \
        WIDEST(sum_type) sum = (sum_type)widen(from[begin]);                                                 \
        for (size_t i = begin + 1; goes_on(merge, i, end); i++) {                                            \
            sum += (sum_type)widen(from[i]);                                                                 \
        }                                                                                                    \
        ((type *)merge->to)[place] = (type)narrow(sum);                                                      \
        return SUM_FITS(dtype, (type)narrow(sum), sum);                                                      \
    }                                                                                                        \
    static bool pick_##dtype(const run_merge *merge, size_t begin, size_t end, size_t place) {               \
        const type *from = merge->from;                                                                      \
        type best = from[merge->reduction == SPARSE_LAST ? end - 1 : begin];                                 \
        end = merge->reduction == SPARSE_LAST ? begin : end;                                                 \
        for (size_t i = begin + 1; goes_on(merge, i, end) && !is_nan(widen(best)); i++) {                    \
            bool stays = merge->reduction == SPARSE_MIN ? widen(best) <= widen(from[i])                      \
                                                        : widen(best) >= widen(from[i]);                     \
            best = stays ? best : from[i];                                                                   \
        }                                                                                                    \
        ((type *)merge->to)[place] = best;                                                                   \
        return true;                                                                                         \
    }
REDUCED_DTYPES(X)
#undef X

static const struct {
    reduce_fn *add, *pick;
} reducers[TD_DTYPE_COUNT] = {
#define X(dtype, ...) [dtype] = {add_##dtype, pick_##dtype},
    REDUCED_DTYPES(X)
#undef X
};

TD_INLINE void mark_rows(const int64_t *rows, size_t begin, size_t end, size_t rank, uint8_t *heads) {
    for (size_t i = begin; i < end; i++) {
        heads[i] = !sparse_rows_equal(rows, rank, i, i - 1);
    }
}

static void mark_heads(void *argument, size_t begin, size_t end) {
    const run_merge *merge = argument;
    SPARSE_WITH_RANK(merge->array->rank,
                     mark_rows(merge->array->rows, TD_MAX(begin, 1), end, rank, merge->heads))
}

static size_t end_of_run(const run_merge *merge, size_t head) {
    const uint8_t *next = memchr(merge->heads + head + 1, 1, merge->array->count - head - 1);
    return next ? (size_t)(next - merge->heads) : merge->array->count;
}

static void reduce_long_runs(void *argument, const td_nonzero_batch *batch) {
    run_merge *merge = argument;
    for (size_t i = 0; i < batch->count; i++) {
        size_t begin = batch->first + batch->positions[i];
        size_t end = i + 1 < batch->count ? batch->first + batch->positions[i + 1] : end_of_run(merge, begin);
        if (end - begin > 1 && !merge->reduce(merge, begin, end, batch->done + i)) {
            td_keep_least(&merge->first_misfit, begin);
        }
    }
}

static bool merge_runs(td_context *context, sparse_triple *triple, sparse_reduction reduction) {
    const sparse_triple sorted = *triple;
    td_tensor heads;
    if (!td_tensor_new(context, TD_BOOL, 1, sorted.values.shape, &heads)) {
        return false;
    }
    td_dtype dtype = sorted.values.dtype;
    run_merge merge = {.context = context,
                       .array = &sorted.indices,
                       .heads = heads.data,
                       .reduction = reduction,
                       .reduce = reduction == SPARSE_SUM ? reducers[dtype].add : reducers[dtype].pick,
                       .from = sorted.values.data,
                       .first_misfit = SIZE_MAX};
    merge.heads[0] = 1;
    td_nonzero found;
    if (!sparse_for_entries(context, &sorted.indices, mark_heads, &merge) ||
        !td_nonzero_find(context, &heads, &found) || !sparse_triple_select(context, triple, &found, NULL)) {
        return false;
    }
    merge.to = triple->values.data;
    if (reduction != SPARSE_FIRST && !td_nonzero_visit(context, &found, reduce_long_runs, &merge)) {
        return false;
    }
    if (merge.first_misfit != SIZE_MAX) {
        // A cancelled sum is incomplete and may only seem not to fit, so the cancellation is reported first.
        return td_keep_going(context) &&
               td_refuse_sum(
                   context, "`values`", dtype,
                   td_list_text(sorted.indices.rank, td_sparse_at(&sorted.indices, merge.first_misfit)));
    }
    td_free(context, heads.data);
    td_free(context, sorted.indices.shared ? NULL : sorted.indices.rows);
    return true;
}

bool sparse_triple_coalesce(td_context *context, sparse_triple *triple, sparse_reduction reduction) {
    size_t row = 0;
    unsigned repeats;
    return sparse_triple_sort(context, triple) &&
           td_sparse_find(context, &triple->indices, NULL, TD_ROW_REPEATS, &row, &repeats) &&
           (!repeats || merge_runs(context, triple, reduction));
}
