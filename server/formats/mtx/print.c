// Results as a general Matrix Market file.
#include "server/formats/mtx/mtx.h"
#include "server/formats/waves.h"
#include "server/text/number.h"
#include "tensord/scalar.h"
#include "tensord/sparse.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// An index and the space after it.
#define INDEX_ROOM 20

typedef struct {
    // NULL for an array.
    const int64_t *indices;
    td_tensor values;
} listing;

typedef struct {
    const td_tensor *indices, *values, *shape;
} triple;

static const td_tensor *tensor_named(const td_values *results, const char *name, int rank) {
    const td_value *value = td_values_find(results, name);
    return value && value->tensor.rank == rank ? &value->tensor : NULL;
}

static bool find_triple(const td_values *results, triple *found) {
    *found = (triple){tensor_named(results, "indices", 2), tensor_named(results, "values", 1),
                      tensor_named(results, "shape", 1)};
    return results->count == 3 && found->indices && found->values && found->shape &&
           td_dtype_in(found->indices->dtype, TD_INTEGERS) && td_dtype_in(found->shape->dtype, TD_INTEGERS) &&
           found->shape->count == 2 && found->indices->shape[1] == 2 &&
           found->indices->shape[0] == found->values->shape[0];
}

const char *mtx_objection(const td_values *results) {
    triple found;
    bool is_dense = results->count == 1 && results->items[0].tensor.rank == 2;
    return is_dense || find_triple(results, &found)
               ? NULL
               : "holds one tensor of rank 2, or a sparse matrix as indices [n,2], values [n] and shape [2]";
}

// Readers take a real as a double, so a narrower float is printed as the double that equals it.
static char *print_real(char *out, double value) {
    if (isfinite(value)) {
        return number_print_float64(out, value);
    }
    if (value < 0) {
        *out++ = '-';
    }
    return mempcpy(out, isnan(value) ? "nan" : "inf", 3);
}

static char *print_value(char *out, const td_tensor *values, size_t i) {
    if (td_dtype_in(values->dtype, TD_FLOATS)) {
        return print_real(out, td_load_float(values->dtype, values->data, i));
    }
    __int128 value = td_load_whole(values->dtype, values->data, i);
    return values->dtype == TD_UINT64 ? number_print_uint64(out, (uint64_t)value)
                                      : number_print_int64(out, (int64_t)value);
}

static size_t print_lines(char *start, const void *source, size_t begin, size_t end) {
    const listing *list = source;
    char *out = start;
    for (size_t i = begin; i < end; i++) {
        for (size_t axis = 0; list->indices && axis < 2; axis++) {
            out = number_print_int64(out, list->indices[2 * i + axis] + 1);
            *out++ = ' ';
        }
        out = print_value(out, &list->values, i);
        *out++ = '\n';
    }
    return (size_t)(out - start);
}

// `unsigned-integer` is SciPy's extension, so only the dtype that needs it gets it.
static const char *field_of(td_dtype dtype) {
    if (td_dtype_in(dtype, TD_FLOATS)) {
        return "real";
    }
    return dtype == TD_UINT64 ? "unsigned-integer" : "integer";
}

static bool print_file(td_context *context, const listing *list, const int64_t *shape, size_t max_memory,
                       reply *out) {
    char entries[32] = "";
    char header[160];
    if (list->indices) {
        (void)snprintf(entries, sizeof entries, " %zu", list->values.count);
    }
    (void)snprintf(
        header, sizeof header, "%%%%MatrixMarket matrix %s %s general\n%" PRId64 " %" PRId64 "%s\n",
        list->indices ? "coordinate" : "array", field_of(list->values.dtype), shape[0], shape[1], entries);
    size_t line_room = (list->indices ? 2 * INDEX_ROOM : 0) + NUMBER_MAX_TEXT + 1;
    printable lines = {print_lines, list, list->values.count, line_room, NUMBER_ROOM};
    return reply_text(context, out, header) && waves_print(context, &lines, max_memory, out);
}

static bool print_sparse(td_context *context, const triple *sparse, size_t max_memory, reply *out) {
    td_tensor indices;
    td_tensor shape;
    if (!td_tensor_convert(context, "indices", sparse->indices, TD_INT64, &indices) ||
        !td_tensor_convert(context, "shape", sparse->shape, TD_INT64, &shape)) {
        return false;
    }
    const int64_t *sizes = shape.data;
    if (sizes[0] < 0 || sizes[1] < 0) {
        return td_invalid(context, "shape is %s, but a dimension cannot be negative",
                          td_list_text(2, sizes).text);
    }
    td_sparse rows = td_sparse_view(&indices, sparse->values->count, 2);
    return td_sparse_validate(context, &rows, "indices", sizes) &&
           print_file(context, &(listing){indices.data, *sparse->values}, sizes, max_memory, out);
}

bool mtx_encode(td_context *context, size_t max_memory, const td_values *results, reply *out) {
    triple sparse;
    if (find_triple(results, &sparse)) {
        bool printed = print_sparse(context, &sparse, max_memory, out);
        format_recode_error(context, TD_NOT_ACCEPTABLE);
        return printed;
    }
    const td_tensor *dense = &results->items[0].tensor;
    listing columns = {0};
    return td_tensor_permute(context, dense, (const int[]){1, 0}, &columns.values) &&
           print_file(context, &columns, dense->shape, max_memory, out);
}
