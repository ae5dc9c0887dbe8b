// The files of scipy.sparse.save_npz: an .npz whose member "format" says how the others lay out the entries.
#ifndef SERVER_FORMATS_SCIPY_SCIPY_H
#define SERVER_FORMATS_SCIPY_SCIPY_H

#include "server/formats/npy/npy.h"

// How many indices are handled between two looks at the cancel flag.
#define SCIPY_STEP (BINARY_STEP / sizeof(int64_t))

typedef struct {
    char text[16];
} scipy_layout_name;

// Whether the .npy file holds one short string, as the member "format" does.
bool scipy_read_layout_name(const npy_header *header, byte_span file, scipy_layout_name *name);

// Adds `indices`, `values` and `shape` to the decoder, then the members that are no part of the layout.
TD_CHECKED bool scipy_read(decoder *in, const char *layout, const td_values *members);

// The checks below fail with TD_INVALID_ARGUMENT, for format_recode_error.

// Integers that a file or a result holds under `name`.
typedef struct {
    const char *name;
    const void *data;
    size_t count;
    // int64, or else int32.
    bool wide;
} scipy_list;

static inline int64_t scipy_at(const scipy_list *list, size_t i) {
    return list->wide ? ((const int64_t *)list->data)[i] : ((const int32_t *)list->data)[i];
}

// A view of an int32 or int64 tensor, or an int64 copy of other integers.
TD_CHECKED bool scipy_list_of(td_context *context, const td_value *value, scipy_list *list);

// `count` items from `first` on.
scipy_list scipy_sublist(scipy_list list, size_t first, size_t count);

// A sparse shape of 1 to TD_MAX_RANK dimensions as an int64 tensor.
TD_CHECKED bool scipy_read_shape(td_context *context, const td_value *value, td_tensor *shape);

// Each index must be from 0 to below `limit`.
TD_CHECKED bool scipy_check_indices(td_context *context, const scipy_list *list, int64_t limit);

// There must be `lines` + 1 pointers that rise from 0 to at most `entries`. Gives the last in `used`.
TD_CHECKED bool scipy_check_pointers(td_context *context, const scipy_list *pointers, int64_t lines,
                                     size_t entries, size_t *used);

// The entries other than zero of a dia matrix, in row-major order. `data` has a row for each offset.
TD_CHECKED bool scipy_expand_diagonals(td_context *context, const td_tensor *data, const td_tensor *offsets,
                                       const int64_t shape[2], td_tensor *indices, td_tensor *values);

#endif
