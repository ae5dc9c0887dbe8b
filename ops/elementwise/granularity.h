// Which scale and zero point each element of a quantized tensor has: one for all, one for each place along an
// axis, or one for each block along it.
#ifndef OPS_ELEMENTWISE_GRANULARITY_H
#define OPS_ELEMENTWISE_GRANULARITY_H

#include "tensord/op.h"

// The first arguments of quantize_linear and dequantize_linear.
enum { QUANTIZED_X, QUANTIZED_SCALE, QUANTIZED_ZERO_POINT, QUANTIZED_AXIS, QUANTIZED_BLOCK_SIZE };

TD_CHECKED bool td_granularity_check(td_context *context, const td_argument *arguments);

// Reshapes `operands`, which are x, the scale and the zero point in any dtypes, so that the last two
// broadcast to the first. The arguments have passed the check, and x is not empty.
TD_CHECKED bool td_granularity_align(td_context *context, const td_argument *arguments, td_tensor *operands);

#endif
