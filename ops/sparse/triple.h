// The arguments and results that sparse ops have in common: indices, values and shape.
#ifndef OPS_SPARSE_TRIPLE_H
#define OPS_SPARSE_TRIPLE_H

#include "ops/core/descriptor.h"
#include "tensord/sparse.h"

// An op's first three parameters, and its first three results. Its own follow from SPARSE_TRIPLE on.
enum { SPARSE_INDICES, SPARSE_VALUES, SPARSE_SHAPE, SPARSE_TRIPLE };

// The fields of each parameter, to which an op may add: `{SPARSE_VALUES_FIELDS, .optional = true}`.
#define SPARSE_INDICES_SUMMARY "The entries' coordinates, [entries, rank] or flat, in any integer dtype."
#define SPARSE_INDICES_FIELDS                                                                                \
    .name = "indices", .kind = TD_TENSOR, .typing = TD_INDEX_DTYPE, .summary = SPARSE_INDICES_SUMMARY
#define SPARSE_VALUES_FIELDS                                                                                 \
    .name = "values", .kind = TD_TENSOR, .is_list = true, .summary = "One value for each entry."
#define SPARSE_SHAPE_FIELDS .name = "shape", .kind = TD_LIST, .summary = "The dense shape."
#define SPARSE_MATRIX_SHAPE_FIELDS                                                                           \
    .name = "shape", .kind = TD_LIST, .summary = "The dense shape: rows, columns."

// It takes its dtype from values, which must then be TD_SHARED_DTYPE.
#define SPARSE_DEFAULT_FIELDS                                                                                \
    .name = "default_value", .kind = TD_TENSOR, .typing = TD_FOLLOWS_DTYPE, .fallback = "0"

#define SPARSE_INT64(name, summary) TD_RESULT(name, summary, .dtypes = TD_SET(TD_INT64))

// The three results. `argument` gives the values their dtype, and each note ends a summary.
#define SPARSE_RESULTS_WITH(argument, values_note, shape_note)                                               \
    SPARSE_INT64("indices", "The entries' coordinates, int64 [entries, rank]."),                             \
        TD_RESULT("values", "One value for each entry" values_note, .like = (argument)),                     \
        SPARSE_INT64("shape", "The dense shape, int64 [rank]" shape_note)
#define SPARSE_TRIPLE_RESULTS                                                                                \
    SPARSE_RESULTS_WITH("values", ", where values were given.", ", where a shape was given.")
// An op that always gives all three has these.
#define SPARSE_WHOLE_RESULTS SPARSE_RESULTS_WITH("values", ".", ".")

typedef struct {
    td_sparse indices;
    // Its data is NULL where it was left out.
    td_tensor values;
    // NULL where it was left out. It has `indices.rank` dimensions, none negative.
    const int64_t *shape;
} sparse_triple;

// Reads three arguments in a row, and checks that they fit together. It leaves the coordinates unchecked, so
// that an op can check them as it works; otherwise td_sparse_validate does.
TD_CHECKED bool sparse_triple_read(td_context *context, const td_argument *arguments, sparse_triple *triple);

// The same for a further pair of arguments, whose names start with `prefix`.
TD_CHECKED bool sparse_triple_read_pair(td_context *context, const char *prefix, const td_argument *pair,
                                        const td_argument *shape, sparse_triple *triple);

// Sets three results in a row, without those that were left out.
TD_CHECKED bool sparse_triple_write(td_context *context, sparse_triple *triple, td_tensor *results);

// td_sparse_sort_with_values, which checks the coordinates too.
TD_CHECKED bool sparse_triple_sort(td_context *context, sparse_triple *triple);

// Checks a shape's rank, and that no dimension is below `least`.
TD_CHECKED bool sparse_check_shape(td_context *context, const char *name, const td_argument *shape,
                                   int64_t least);

// Checks that a shape has two dimensions, none negative.
TD_CHECKED bool sparse_check_matrix(td_context *context, const td_argument *shape);

// sparse_triple_read for rank 2.
TD_CHECKED bool sparse_matrix_read(td_context *context, const td_argument *arguments, sparse_triple *triple);

#endif
