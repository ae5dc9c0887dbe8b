// Drops the reduced axes from the coordinates. The entries that then coincide add up as duplicates do.
#include "ops/core/axes.h"
#include "ops/sparse/entries.h"
#include "ops/sparse/to_dense.h"

enum { AXES = SPARSE_TRIPLE, KEEPDIMS };

typedef struct {
    td_sparse from, to;
    int kept[TD_MAX_RANK];
} projection;

static void project_rows(void *argument, size_t begin, size_t end) {
    const projection *job = argument;
    size_t from_rank = (size_t)job->from.rank, to_rank = (size_t)job->to.rank;
    for (size_t axis = 0; axis < to_rank; axis++) {
        const int64_t *from = job->from.rows + job->kept[axis];
        int64_t *to = job->to.rows + axis;
        for (size_t row = begin; row < end; row++) {
            to[row * to_rank] = from[row * from_rank];
        }
    }
}

// The triple's new shape is written to `shape`.
static bool drop_axes(td_context *context, const td_axes *axes, sparse_triple *triple, int64_t *shape) {
    projection job = {.from = triple->indices};
    int rank = 0;
    for (int axis = 0; axis < job.from.rank; axis++) {
        if (!td_axes_have(axes, axis)) {
            shape[rank] = triple->shape[axis];
            job.kept[rank++] = axis;
        }
    }
    if (!sparse_rows_new(context, job.from.count, rank, &job.to)) {
        return false;
    }
    triple->indices = job.to;
    triple->shape = shape;
    return sparse_for_entries(context, &job.from, project_rows, &job);
}

static bool widen_narrow_integers(td_context *context, td_tensor *values) {
    td_tensor given = *values;
    bool is_narrow = td_dtype_in(given.dtype, TD_WHOLE) && td_dtype_size(given.dtype) < sizeof(int32_t);
    return !is_narrow || td_tensor_convert(context, "`values`", &given, TD_INT64, values);
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    sparse_triple triple;
    td_axes axes;
    if (!sparse_triple_read(context, arguments, &triple) ||
        !td_axes_resolve(context, "axes", &arguments[AXES], triple.indices.rank, &axes) ||
        !td_sparse_validate(context, &triple.indices, "`indices`", triple.shape)) {
        return false;
    }
    axes.set = axes.count == 0 ? UINT64_MAX : axes.set;
    int64_t kept_shape[TD_MAX_RANK];
    if (!drop_axes(context, &axes, &triple, kept_shape) || !widen_narrow_integers(context, &triple.values) ||
        !sparse_triple_to_dense(context, &triple, 0, y)) {
        return false;
    }
    if (arguments[KEEPDIMS].integer) {
        y->rank = arguments[SPARSE_SHAPE].length;
        for (int axis = 0; axis < y->rank; axis++) {
            y->shape[axis] = td_axes_have(&axes, axis) ? 1 : arguments[SPARSE_SHAPE].list[axis];
        }
    }
    return true;
}

const td_op td_op_sparse_reduce_sum = {
    .name = "sparse_reduce_sum",
    .summary = "The sum of a sparse tensor over some axes, as a dense tensor.",
    .parameters = TD_PARAMETERS(
        {SPARSE_INDICES_FIELDS}, {SPARSE_VALUES_FIELDS}, {SPARSE_SHAPE_FIELDS},
        TD_PARAMETER("axes", TD_LIST, "The axes to reduce. With none, all of them.", .optional = true),
        TD_PARAMETER("keepdims", TD_BOOLEAN, "Whether the reduced axes stay, with size 1.",
                     .fallback = "false")),
    .results = TD_Y("The sums, in the dtype of values; int64 for bool and for 8- and 16-bit integers.",
                    .dtypes = TD_FLOATS | TD_SET(TD_INT32) | TD_SET(TD_UINT32) | TD_SET(TD_INT64) |
                              TD_SET(TD_UINT64)),
    .example_request = "{\"indices\":[[0,1],[2,0],[0,2]],\"values\":[3,5,4],\"shape\":[3,3],\"axes\":[1]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[7,0,5]}}",
    .run = run,
};
