// The families of ops. A new op joins its folder's family.c, or is a row of an elementwise family.
#include "tensord/op.h"

#include <stdlib.h>
#include <string.h>

#define MAX_OPS 512

// The manual starts with these, which come from several folders.
extern const td_op td_op_dilate, td_op_reorg, td_op_argwhere, td_op_sparse_reshape, td_op_sparse_sort,
    td_op_sparse_validate, td_op_sparse_append, td_op_identity;
static const td_op *const core_ops[] = {&td_op_dilate,         &td_op_reorg,       &td_op_argwhere,
                                        &td_op_sparse_reshape, &td_op_sparse_sort, &td_op_sparse_validate,
                                        &td_op_sparse_append,  &td_op_identity,    NULL};
static const td_family core = {"The core", core_ops};

extern const td_family td_family_sparse, td_family_layout, td_family_index, td_family_search,
    td_family_arithmetic, td_family_logic, td_family_functions, td_family_signs, td_family_bits,
    td_family_quantization, td_family_reduce, td_family_linear, td_family_image, td_family_vision;
const td_family *const td_families[] = {&core,
                                        &td_family_sparse,
                                        &td_family_layout,
                                        &td_family_index,
                                        &td_family_search,
                                        &td_family_arithmetic,
                                        &td_family_logic,
                                        &td_family_functions,
                                        &td_family_signs,
                                        &td_family_bits,
                                        &td_family_quantization,
                                        &td_family_reduce,
                                        &td_family_linear,
                                        &td_family_image,
                                        &td_family_vision,
                                        NULL};

static const td_op *all_ops[MAX_OPS + 1];
const td_op *const *const td_ops = all_ops;

// C cannot join arrays from several files at compile time, so this does it before main starts.
__attribute__((constructor)) static void list_all_ops(void) {
    size_t count = 0;
    for (const td_family *const *family = td_families; *family; family++) {
        for (const td_op *const *op = (*family)->ops; *op; op++) {
            if (count == MAX_OPS) {
                abort();
            }
            all_ops[count++] = *op;
        }
    }
}

const td_op *td_op_find(const char *name) {
    for (const td_op *const *op = td_ops; *op; op++) {
        if (strcmp((*op)->name, name) == 0) {
            return *op;
        }
    }
    return NULL;
}
