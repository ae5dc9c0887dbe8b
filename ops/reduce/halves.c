#include "ops/reduce/halves.h"

#include "ops/kernels/fold.h"

#define PIECE_ELEMENTS ((size_t)1 << 17)

typedef struct {
    const fold_finish_table *kernels;
    td_dtype dtype;
    uint16_t *halves;
    float *wide;
} conversion;

static void widen(void *argument, size_t begin, size_t end) {
    const conversion *plan = argument;
    plan->kernels->widen(plan->dtype, plan->wide + begin, plan->halves + begin, end - begin);
}

static void narrow(void *argument, size_t begin, size_t end) {
    const conversion *plan = argument;
    plan->kernels->narrow(plan->dtype, plan->halves + begin, plan->wide + begin, end - begin);
}

static bool convert(td_context *context, const td_tensor *halves, const td_tensor *wide, td_piece_fn *way) {
    conversion plan = {fold_finish_kernels(context), halves->dtype, halves->data, wide->data};
    return td_parallel(context, halves->count, PIECE_ELEMENTS, way, &plan);
}

bool td_widen_tensor(td_context *context, const td_tensor *halves, td_tensor *wide) {
    return td_tensor_new(context, TD_FLOAT32, halves->rank, halves->shape, wide) &&
           convert(context, halves, wide, widen);
}

bool td_narrow_tensor(td_context *context, const td_tensor *wide, const td_tensor *halves) {
    return convert(context, halves, wide, narrow);
}
