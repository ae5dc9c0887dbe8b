// The list of ops. A new op adds one line.
#include "tensord/op.h"

#include <string.h>

#define OPS(X)                                                                                               \
    /* the core */                                                                                           \
    X(dilate)                                                                                                \
    X(reorg)                                                                                                 \
    X(argwhere)                                                                                              \
    X(sparse_reshape)                                                                                        \
    X(sparse_sort)                                                                                           \
    X(sparse_validate)                                                                                       \
    X(sparse_append)                                                                                         \
    X(identity)                                                                                              \
    /* more sparse ops */                                                                                    \
    X(sparse_from_dense)                                                                                     \
    X(sparse_to_dense)                                                                                       \
    X(sparse_coalesce)                                                                                       \
    X(sparse_transpose)                                                                                      \
    X(sparse_slice)                                                                                          \
    X(sparse_fill_empty_rows)                                                                                \
    X(sparse_to_csr)                                                                                         \
    X(sparse_from_csr)                                                                                       \
    X(sparse_matmul)                                                                                         \
    /* shape */                                                                                              \
    X(reshape)                                                                                               \
    X(squeeze)                                                                                               \
    X(unsqueeze)                                                                                             \
    X(shape)                                                                                                 \
    /* layout */                                                                                             \
    X(transpose)                                                                                             \
    X(slice)                                                                                                 \
    X(pad)                                                                                                   \
    X(concat)                                                                                                \
    X(tile)                                                                                                  \
    X(expand)                                                                                                \
    X(space_to_depth)                                                                                        \
    X(depth_to_space)                                                                                        \
    /* index */                                                                                              \
    X(gather)                                                                                                \
    X(gather_nd)                                                                                             \
    X(scatter_nd)                                                                                            \
    X(compress)                                                                                              \
    X(where)                                                                                                 \
    X(one_hot)                                                                                               \
    /* search */                                                                                             \
    X(argmax)                                                                                                \
    X(argmin)                                                                                                \
    X(top_k)                                                                                                 \
    /* elementwise */                                                                                        \
    X(cast)                                                                                                  \
    X(add)                                                                                                   \
    X(sub)                                                                                                   \
    X(mul)                                                                                                   \
    X(div)                                                                                                   \
    X(equal)                                                                                                 \
    X(less)                                                                                                  \
    X(less_or_equal)                                                                                         \
    X(greater)                                                                                               \
    X(greater_or_equal)                                                                                      \
    X(and)                                                                                                   \
    X(or)                                                                                                    \
    X(not )                                                                                                  \
    X(sigmoid)                                                                                               \
    X(clip)                                                                                                  \
    /* reduce */                                                                                             \
    X(reduce_sum)                                                                                            \
    X(reduce_mean)                                                                                           \
    X(reduce_min)                                                                                            \
    X(reduce_max)                                                                                            \
    X(softmax)                                                                                               \
    /* images */                                                                                             \
    X(image_batch)

#define X(name) extern const td_op td_op_##name;
OPS(X)
#undef X

const td_op *const td_ops[] = {
#define X(name) &td_op_##name,
    OPS(X)
#undef X
        NULL};

const td_op *td_op_find(const char *name) {
    for (const td_op *const *op = td_ops; *op; op++) {
        if (strcmp((*op)->name, name) == 0) {
            return *op;
        }
    }
    return NULL;
}
