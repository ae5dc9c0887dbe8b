#include "ops/kernels/fold.h"
#include "ops/kernels/halves.h"

const fold_half_table TD_KERNELS(fold_half_kernels) = {td_widen_halves, td_narrow_halves};
