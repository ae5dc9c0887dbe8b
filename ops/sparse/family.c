#include "tensord/op.h"

extern const td_op td_op_sparse_from_dense, td_op_sparse_to_dense, td_op_sparse_coalesce,
    td_op_sparse_transpose, td_op_sparse_slice, td_op_sparse_fill_empty_rows, td_op_sparse_to_csr,
    td_op_sparse_from_csr, td_op_sparse_from_edges, td_op_sparse_matmul, td_op_sparse_reduce_sum;

static const td_op *const ops[] = {
    &td_op_sparse_from_dense, &td_op_sparse_to_dense,   &td_op_sparse_coalesce,
    &td_op_sparse_transpose,  &td_op_sparse_slice,      &td_op_sparse_fill_empty_rows,
    &td_op_sparse_to_csr,     &td_op_sparse_from_csr,   &td_op_sparse_from_edges,
    &td_op_sparse_matmul,     &td_op_sparse_reduce_sum, NULL};

const td_family td_family_sparse = {"More sparse ops", ops};
