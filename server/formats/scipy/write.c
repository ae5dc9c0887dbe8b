// A coordinate or CSR result as a file that scipy.sparse.load_npz opens.
#include "server/formats/npy/npy.h"
#include "server/formats/npz/npz.h"
#include "server/formats/scipy/scipy.h"
#include "tensord/sparse.h"

#define SCIPY_DTYPES (TD_NUMERIC & ~TD_SET(TD_FLOAT16) & ~TD_SET(TD_BFLOAT16))

// np.save's file for three bytes of text, up to the text.
#define LAYOUT_PREAMBLE NPY_MAGIC "\1\0\x76\0{'descr': '|S3', 'fortran_order': False, 'shape': (), }"
#define LAYOUT_PREAMBLE_SIZE 128

typedef struct {
    const td_value *indices, *indptr, *columns, *values, *shape;
} parts;

static parts parts_of(const td_values *results) {
    return (parts){td_values_find(results, "indices"), td_values_find(results, "indptr"),
                   td_values_find(results, "columns"), td_values_find(results, "values"),
                   td_values_find(results, "shape")};
}

static bool has_integers(const td_value *value, int rank) {
    return value->tensor.rank == rank && td_dtype_in(value->tensor.dtype, TD_INTEGERS);
}

static const char *coordinate_objection(parts found) {
    const td_tensor *indices = &found.indices->tensor;
    bool agree = has_integers(found.indices, 2) && indices->shape[0] == found.values->tensor.shape[0] &&
                 indices->shape[1] == found.shape->tensor.shape[0];
    return agree ? NULL : "needs integer indices with a row for each value and a column for each dimension";
}

static const char *csr_objection(parts found) {
    bool agree = has_integers(found.indptr, 1) && has_integers(found.columns, 1) &&
                 found.columns->tensor.count == found.values->tensor.count && found.shape->tensor.count == 2;
    return agree ? NULL : "needs 2 dimensions, an integer indptr and an integer column for each value";
}

static const char *objection(const td_values *results) {
    parts found = parts_of(results);
    bool coordinate = results->count == 3 && found.indices;
    bool csr = results->count == 4 && found.indptr && found.columns;
    if (!found.values || !found.shape || !(coordinate || csr)) {
        return "holds indices, values and shape, or indptr, columns, values and shape";
    }
    if (!td_dtype_in(found.values->tensor.dtype, SCIPY_DTYPES)) {
        return "cannot hold float16 or bfloat16";
    }
    size_t rank = found.shape->tensor.count;
    if (found.values->tensor.rank != 1 || !has_integers(found.shape, 1) || rank < 1 || rank > TD_MAX_RANK) {
        return "needs a list of values and a shape of 1 to 32 integers";
    }
    return coordinate ? coordinate_objection(found) : csr_objection(found);
}

static bool write_layout_name(archive_writer *writer, const char *name) {
    uint8_t preamble[LAYOUT_PREAMBLE_SIZE];
    memset(preamble, ' ', sizeof preamble);
    memcpy(preamble, LAYOUT_PREAMBLE, sizeof LAYOUT_PREAMBLE - 1);
    preamble[sizeof preamble - 1] = '\n';
    return archive_add(writer, "format", NPZ_SUFFIX, (byte_span){preamble, sizeof preamble, NULL},
                       span_of_text(name, strlen(name)));
}

static bool write_row_and_col(archive_writer *writer, const td_tensor *coords) {
    td_tensor axis = *coords;
    if (!td_tensor_describe(writer->context, TD_INT64, 1, &coords->shape[1], &axis) ||
        !npz_write_member(writer, "row", &axis)) {
        return false;
    }
    axis.data = (int64_t *)axis.data + axis.count;
    return npz_write_member(writer, "col", &axis);
}

// A matrix gets "row" and "col", which every version of SciPy reads.
static bool write_coordinates(archive_writer *writer, parts found, const td_tensor *shape) {
    td_context *context = writer->context;
    td_tensor indices, coords;
    if (!td_tensor_convert(context, "indices", &found.indices->tensor, TD_INT64, &indices)) {
        return false;
    }
    td_sparse entries = td_sparse_view(&indices, found.values->tensor.count, (int)shape->count);
    return td_sparse_validate(context, &entries, "indices", shape->data) &&
           td_tensor_permute(context, &indices, (const int[]){1, 0}, &coords) &&
           (shape->count == 2 ? write_row_and_col(writer, &coords)
                              : npz_write_member(writer, "coords", &coords)) &&
           write_layout_name(writer, "coo");
}

// load_npz takes these on trust, and SciPy's routines then read out of bounds.
static bool write_csr(archive_writer *writer, parts found, const td_tensor *shape) {
    td_context *context = writer->context;
    const int64_t *sizes = shape->data;
    scipy_list pointers, columns;
    size_t used;
    if (!scipy_list_of(context, found.indptr, &pointers) ||
        !scipy_list_of(context, found.columns, &columns) ||
        !scipy_check_pointers(context, &pointers, sizes[0], columns.count, &used)) {
        return false;
    }
    if (used < columns.count) {
        return td_invalid(context, "indptr ends at %zu, but there are %zu values", used, columns.count);
    }
    return scipy_check_indices(context, &columns, sizes[1]) &&
           npz_write_member(writer, "indices", &found.columns->tensor) &&
           npz_write_member(writer, "indptr", &found.indptr->tensor) && write_layout_name(writer, "csr");
}

static bool encode(td_context *context, size_t max_memory, const td_values *results, reply *out) {
    (void)max_memory;
    static const uint8_t yes = 1;
    const td_tensor is_array = {.dtype = TD_BOOL, .count = 1, .data = (void *)&yes};
    archive_writer writer = {.context = context, .out = out};
    parts found = parts_of(results);
    td_tensor shape;
    if (!scipy_read_shape(context, found.shape, &shape) ||
        !(found.indices ? write_coordinates : write_csr)(&writer, found, &shape)) {
        format_recode_error(context, TD_NOT_ACCEPTABLE);
        td_error_prefix(&context->error, "format=scipy");
        return false;
    }
    return npz_write_member(&writer, "shape", &shape) &&
           npz_write_member(&writer, "data", &found.values->tensor) &&
           npz_write_member(&writer, "_is_array", &is_array) && archive_finish(&writer);
}

// Its files are recognised and read as npz.
const format format_scipy = {
    .name = "scipy",
    .media_type = NPZ_MEDIA_TYPE,
    .objection = objection,
    .encode = encode,
};
