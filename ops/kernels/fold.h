// The inner loops of reductions. A fold takes elements into totals, in an order that no CPU changes.
#ifndef OPS_KERNELS_FOLD_H
#define OPS_KERNELS_FOLD_H

#include "ops/kernels/dispatch.h"
#include "tensord/dtype.h"

// The most elements that one total takes. Integers of 32 bits then cannot overflow an int64.
#define FOLD_MAX_LENGTH ((size_t)1 << 18)

// A sum, and what its additions have rounded away.
typedef struct {
    double sum;
    double lost;
} fold_pair;

// A sum of exponentials, as that of exp(element - max). It is 0 where `max` is not finite.
typedef struct {
    double max;
    double sum;
} fold_powers;

typedef enum {
    FOLD_TO_ELEMENT,
    FOLD_TO_DOUBLE,
    FOLD_TO_PAIR,
    FOLD_TO_POWERS,
    FOLD_TO_INT64,
    FOLD_TO_INT128,
    // 64 bits that may have wrapped, of which the result keeps as many as it has room for.
    FOLD_TO_LOW_BITS,
} fold_total;

// What turns a total into a result. Integers are only divided.
typedef struct {
    size_t divisor;
    bool takes_root;
    bool takes_log;
} fold_ending;

typedef struct fold_loops {
    size_t element_size;
    size_t total_size;
    fold_total total;
    // The fold that joins these totals into one of the same type.
    const struct fold_loops *join;
    // Sets the totals of no elements.
    void (*start)(void *totals, size_t count);
    // Total i takes run i of [runs, length].
    void (*along)(void *totals, const void *elements, size_t runs, size_t length);
    // Total i takes element i of each row. Rows are `stride` elements apart.
    void (*across)(void *totals, const void *elements, size_t rows, size_t stride, size_t columns);
} fold_loops;

// The tables go by dtype, and lack the halves, which take the folds of float32.
typedef struct {
    const fold_loops *of[TD_DTYPE_COUNT];
} fold_table;

typedef struct {
    const fold_loops *sum[TD_DTYPE_COUNT];
    const fold_loops *magnitudes[TD_DTYPE_COUNT];
    const fold_loops *squares[TD_DTYPE_COUNT];
} fold_sum_table;

typedef struct {
    const fold_loops *min[TD_DTYPE_COUNT];
    const fold_loops *max[TD_DTYPE_COUNT];
} fold_extreme_table;

typedef struct {
    // These two are for TD_FLOAT16 and TD_BFLOAT16.
    void (*widen)(td_dtype dtype, float *to, const uint16_t *from, size_t count);
    void (*narrow)(td_dtype dtype, uint16_t *to, const float *from, size_t count);
    // Turns totals, which it overwrites, into `dtype`. Of FOLD_TO_ELEMENT, only halves need it.
    // Returns `count`, or else the place of the first integer that the dtype cannot hold.
    size_t (*finish)(td_dtype dtype, void *results, fold_total total, void *totals, size_t count,
                     fold_ending ending);
} fold_finish_table;

TD_DECLARE_KERNELS(fold_finish_table, fold_finish_kernels)
TD_DECLARE_KERNELS(fold_sum_table, fold_sum_kernels)
TD_DECLARE_KERNELS(fold_extreme_table, fold_extreme_kernels)
TD_DECLARE_KERNELS(fold_table, fold_product_kernels)
// For floats only.
TD_DECLARE_WIDE_KERNELS(fold_table, fold_powers_kernels)

#endif
