#include "server/catalogue/op_names.h"

#include "server/catalogue/onnx/onnx.h"
#include "server/text/spelling.h"

#include <string.h>

// These join the names in the ONNX reader's table. Each stands with the op that does its work, though the
// arguments or the layout of the result may differ.
static const struct {
    const char *name;
    const char *op;
} other_names[] = {
    // ONNX ops that the reader makes of several steps.
    {"CastLike", "cast"},
    {"Flatten", "reshape"},
    {"Identity", "identity"},
    {"ImageDecoder", "decode_image"},
    {"NonZero", "argwhere"},
    // NumPy.
    {"absolute", "abs"},
    {"amax", "reduce_max"},
    {"amin", "reduce_min"},
    {"arange", "range"},
    {"arccos", "acos"},
    {"arcsin", "asin"},
    {"arctan", "atan"},
    {"argpartition", "top_k"},
    {"argsort", "sort"},
    {"array_split", "split"},
    {"astype", "cast"},
    {"broadcast_to", "expand"},
    {"concatenate", "concat"},
    {"cumsum", "cum_sum"},
    {"digitize", "searchsorted"},
    {"divide", "div"},
    {"dot", "matmul"},
    {"expand_dims", "unsqueeze"},
    {"extract", "compress"},
    {"flip", "slice"},
    {"fmod", "mod"},
    {"full", "constant_of_shape"},
    {"greater_equal", "greater_or_equal"},
    {"hstack", "concat"},
    {"invert", "bitwise_not"},
    {"isinf", "is_inf"},
    {"isnan", "is_nan"},
    {"left_shift", "bit_shift"},
    {"less_equal", "less_or_equal"},
    {"logical_and", "and"},
    {"logical_not", "not"},
    {"logical_or", "or"},
    {"logical_xor", "xor"},
    {"max", "reduce_max"},
    {"maximum", "max"},
    {"mean", "reduce_mean"},
    {"min", "reduce_min"},
    {"minimum", "min"},
    {"moveaxis", "transpose"},
    {"multiply", "mul"},
    {"negative", "neg"},
    {"nonzero", "argwhere"},
    {"norm", "reduce_l2"},
    {"ones", "constant_of_shape"},
    {"permute_dims", "transpose"},
    {"power", "pow"},
    {"prod", "reduce_prod"},
    {"put_along_axis", "scatter_elements"},
    {"ravel", "reshape"},
    {"remainder", "mod"},
    {"right_shift", "bit_shift"},
    {"rint", "round"},
    {"subtract", "sub"},
    {"sum", "reduce_sum"},
    {"swapaxes", "transpose"},
    {"take", "gather"},
    {"take_along_axis", "gather_elements"},
    {"tril", "trilu"},
    {"triu", "trilu"},
    {"true_divide", "div"},
    {"vstack", "concat"},
    {"zeros", "constant_of_shape"},
};

const char *next_other_name(const td_op *op, size_t *position) {
    size_t onnx_count = onnx_operator_count();
    while (*position < onnx_count + TD_COUNT(other_names)) {
        size_t row = (*position)++;
        const char *runs = row < onnx_count ? onnx_operator_op(row) : other_names[row - onnx_count].op;
        if (runs && strcmp(runs, op->name) == 0) {
            return row < onnx_count ? onnx_operator_type(row) : other_names[row - onnx_count].name;
        }
    }
    return NULL;
}

const char *nearest_op_name(const td_op *const *ops, const char *name) {
    // The ops' own names go first, so that they win among equals.
    spelling guess = {.typed = name};
    for (const td_op *const *op = ops; *op; op++) {
        spelling_offer(&guess, (*op)->name);
    }
    const char *nearest = guess.best;
    for (const td_op *const *op = ops; *op; op++) {
        size_t position = 0;
        for (const char *other; (other = next_other_name(*op, &position));) {
            if (spelling_offer(&guess, other)) {
                nearest = (*op)->name;
            }
        }
    }
    return nearest;
}
