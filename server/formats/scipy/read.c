// From each of SciPy's layouts to coordinates, in the order of its tocoo().
#include "server/formats/npy/npy.h"
#include "server/formats/npz/npz.h"
#include "server/formats/scipy/scipy.h"
#include "server/formats/values.h"

#include <stdio.h>

// The most members that a layout has: shape, data, two lists and _is_array.
#define MAX_PARTS 5
#define FEW_LINES 64

typedef struct {
    td_context *context;
    const td_values *members;
    // The members that the layout has used.
    const td_value *taken[MAX_PARTS];
    size_t taken_count;
    int rank;
    const int64_t *sizes;
    td_tensor indices, values, shape;
} matrix;

// Python 2 saved the name as bytes or as UTF-32; Python 3 saves bytes.
bool scipy_read_layout_name(const npy_header *header, byte_span file, scipy_layout_name *name) {
    if (header->descr_length < 3 || (header->descr[1] != 'S' && header->descr[1] != 'U') ||
        header->shape.rank != 0) {
        return false;
    }
    byte_span text = span_from(file, header->data_offset);
    size_t width = header->descr[1] == 'U' ? 4 : 1;
    *name = (scipy_layout_name){{0}};
    if (text.size % width != 0 || text.size / width >= sizeof name->text) {
        return false;
    }
    for (size_t i = 0; i < text.size / width; i++) {
        uint32_t point = (uint32_t)binary_get(text.data + i * width, width);
        point = width > 1 && header->descr[0] == '>' ? __builtin_bswap32(point) : point;
        name->text[i] = (char)(point <= '~' ? point : '?');
    }
    return true;
}

static const td_value *take(matrix *from, const char *name, int rank) {
    const td_value *member = td_values_find(from->members, name);
    if (!member) {
        (void)td_invalid(from->context, "the member %s is missing", name);
        return NULL;
    }
    if (!values_check_supported(from->context, member)) {
        return NULL;
    }
    if (member->tensor.rank != rank) {
        (void)td_invalid(from->context, "%s must have rank %d, but its shape is %s", name, rank,
                         td_tensor_shape_text(&member->tensor).text);
        return NULL;
    }
    from->taken[from->taken_count++] = member;
    return member;
}

static bool take_list(matrix *from, const char *name, int rank, scipy_list *list) {
    const td_value *member = take(from, name, rank);
    return member && scipy_list_of(from->context, member, list);
}

// A list with one item for each entry of data's first axis.
static bool take_matching_list(matrix *from, const char *name, scipy_list *list) {
    return take_list(from, name, 1, list) &&
           (list->count == (size_t)from->values.shape[0] ||
            td_invalid(from->context, "%s has %zu items, but data has the shape %s", name, list->count,
                       td_tensor_shape_text(&from->values).text));
}

static bool check_is_matrix(const matrix *from) {
    return from->rank == 2 || td_invalid(from->context, "shape is %s, but this layout needs 2 dimensions",
                                         td_list_text(from->rank, from->sizes).text);
}

static bool new_indices(matrix *from) {
    return td_tensor_new(from->context, TD_INT64, 2, (int64_t[]){(int64_t)from->values.count, from->rank},
                         &from->indices);
}

typedef struct {
    scipy_list axes[TD_MAX_RANK];
    size_t rank;
    int64_t *rows;
} coordinates;

static void interleave(void *argument, size_t begin, size_t end) {
    const coordinates *arrays = argument;
    for (size_t i = begin; i < end; i++) {
        for (size_t axis = 0; axis < arrays->rank; axis++) {
            arrays->rows[i * arrays->rank + axis] = scipy_at(&arrays->axes[axis], i);
        }
    }
}

typedef char axis_name[sizeof "coords[-2147483648]"];

static bool take_coords(matrix *from, const td_tensor *coords, scipy_list *axes, axis_name *names) {
    scipy_list all;
    size_t count = from->values.count;
    if (!take_list(from, "coords", 2, &all)) {
        return false;
    }
    if (coords->shape[0] != from->rank || (size_t)coords->shape[1] != count) {
        return td_invalid(from->context, "coords has the shape %s, but shape and data need [%d,%zu]",
                          td_tensor_shape_text(coords).text, from->rank, count);
    }
    for (int axis = 0; axis < from->rank; axis++) {
        (void)snprintf(names[axis], sizeof names[axis], "coords[%d]", axis);
        axes[axis] = scipy_sublist(all, (size_t)axis * count, count);
        axes[axis].name = names[axis];
    }
    return true;
}

static bool read_coo(matrix *from) {
    coordinates arrays = {.rank = (size_t)from->rank};
    axis_name names[TD_MAX_RANK];
    const td_value *coords = td_values_find(from->members, "coords");
    bool sound = coords ? take_coords(from, &coords->tensor, arrays.axes, names)
                        : check_is_matrix(from) && take_matching_list(from, "row", &arrays.axes[0]) &&
                              take_matching_list(from, "col", &arrays.axes[1]);
    for (int axis = 0; sound && axis < from->rank; axis++) {
        sound = scipy_check_indices(from->context, &arrays.axes[axis], from->sizes[axis]);
    }
    if (!sound || !new_indices(from)) {
        return false;
    }
    arrays.rows = from->indices.data;
    return td_parallel(from->context, from->values.count, SCIPY_STEP / arrays.rank, interleave, &arrays);
}

// Lines of blocks: the rows of csr and bsr, or the columns of csc. Only bsr has blocks above 1 by 1.
typedef struct {
    scipy_list pointers, places;
    int64_t height, width;
    // Where the two coordinates go in a row. A vector has one line, whose number is overwritten.
    size_t line_axis, place_axis, rank;
    int64_t *rows;
} compressed;

// The last line that starts at or before the block.
static size_t line_of(const scipy_list *pointers, size_t block) {
    size_t low = 0, high = pointers->count - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *((size_t)scipy_at(pointers, middle) <= block ? &low : &high) = middle;
    }
    return low;
}

static void expand_lines(void *argument, size_t begin, size_t end) {
    const compressed arrays = *(const compressed *)argument;
    size_t area = (size_t)(arrays.height * arrays.width);
    size_t block = begin / area;
    size_t line = line_of(&arrays.pointers, block);
    int64_t down = (int64_t)(begin % area) / arrays.width;
    int64_t across = (int64_t)(begin % area) % arrays.width;
    for (size_t i = begin; i < end; i++) {
        // Any number of empty lines may come next, so more than a few are passed by a search.
        for (int passed = 0; (size_t)scipy_at(&arrays.pointers, line + 1) <= block; passed++) {
            line = passed < FEW_LINES ? line + 1 : line_of(&arrays.pointers, block);
        }
        arrays.rows[i * arrays.rank + arrays.line_axis] = (int64_t)line * arrays.height + down;
        arrays.rows[i * arrays.rank + arrays.place_axis] =
            scipy_at(&arrays.places, block) * arrays.width + across;
        if (++across == arrays.width) {
            across = 0;
            down = down + 1 == arrays.height ? 0 : down + 1;
            block += down == 0;
        }
    }
}

static bool read_compressed(matrix *from, compressed arrays) {
    td_context *context = from->context;
    int64_t lines = from->rank == 1 ? 1 : from->sizes[arrays.line_axis] / arrays.height;
    size_t blocks;
    if (!take_list(from, "indptr", 1, &arrays.pointers) ||
        !take_matching_list(from, "indices", &arrays.places) ||
        !scipy_check_pointers(context, &arrays.pointers, lines, arrays.places.count, &blocks)) {
        return false;
    }
    // Entries past the last pointer are spare room, which SciPy drops too.
    arrays.places.count = blocks;
    int64_t count = (int64_t)blocks * arrays.height * arrays.width;
    if (!scipy_check_indices(context, &arrays.places, from->sizes[arrays.place_axis] / arrays.width) ||
        !td_tensor_describe(context, from->values.dtype, 1, &count, &from->values) || !new_indices(from)) {
        return false;
    }
    arrays.rank = (size_t)from->rank;
    arrays.rows = from->indices.data;
    return td_parallel(context, from->values.count, SCIPY_STEP / arrays.rank, expand_lines, &arrays);
}

static bool read_csr(matrix *from) {
    return (from->rank == 1 || check_is_matrix(from)) &&
           read_compressed(from, (compressed){.height = 1, .width = 1, .place_axis = (size_t)from->rank - 1});
}

static bool read_csc(matrix *from) {
    return check_is_matrix(from) &&
           read_compressed(from, (compressed){.height = 1, .width = 1, .line_axis = 1});
}

static bool read_bsr(matrix *from) {
    if (!check_is_matrix(from)) {
        return false;
    }
    const int64_t *block = from->values.shape + 1;
    if (block[0] == 0 || block[1] == 0 || from->sizes[0] % block[0] != 0 || from->sizes[1] % block[1] != 0) {
        return td_invalid(from->context, "blocks of %s do not tile the shape %s", td_list_text(2, block).text,
                          td_list_text(2, from->sizes).text);
    }
    return read_compressed(from, (compressed){.height = block[0], .width = block[1], .place_axis = 1});
}

static bool read_dia(matrix *from) {
    const td_tensor data = from->values;
    td_tensor offsets;
    return check_is_matrix(from) && take_matching_list(from, "offsets", &(scipy_list){0}) &&
           td_tensor_convert(from->context, "offsets", &td_values_find(from->members, "offsets")->tensor,
                             TD_INT64, &offsets) &&
           scipy_expand_diagonals(from->context, &data, &offsets, from->sizes, &from->indices, &from->values);
}

static const struct {
    const char *name;
    int data_rank;
    bool (*read)(matrix *from);
} layouts[] = {
    {"coo", 1, read_coo}, {"csr", 1, read_csr}, {"csc", 1, read_csc},
    {"bsr", 3, read_bsr}, {"dia", 2, read_dia},
};

static bool read_layout(matrix *from, const char *name) {
    size_t i = 0;
    while (i < TD_COUNT(layouts) && strcmp(layouts[i].name, name) != 0) {
        i++;
    }
    if (i == TD_COUNT(layouts)) {
        return td_fail(from->context, TD_UNSUPPORTED_FORMAT, "only coo, csr, csc, bsr and dia are read");
    }
    const td_value *shape = take(from, "shape", 1);
    const td_value *data = take(from, "data", layouts[i].data_rank);
    if (!shape || !data || !scipy_read_shape(from->context, shape, &from->shape)) {
        return false;
    }
    from->taken[from->taken_count++] = td_values_find(from->members, "_is_array");
    from->rank = (int)from->shape.count;
    from->sizes = from->shape.data;
    from->values = data->tensor;
    return layouts[i].read(from);
}

static bool is_taken(const matrix *from, const td_value *member) {
    for (size_t i = 0; i < from->taken_count; i++) {
        if (from->taken[i] == member) {
            return true;
        }
    }
    return false;
}

bool scipy_read(decoder *in, const char *layout, const td_values *members) {
    matrix from = {.context = in->context, .members = members};
    if (!read_layout(&from, layout)) {
        format_recode_error(in->context, TD_MALFORMED_BODY);
        td_error_prefix(&in->context->error, "SciPy's format \"%s\"", layout);
        return false;
    }
    bool added = values_add_tensor(in, "indices", &from.indices) &&
                 values_add_tensor(in, "values", &from.values) && values_add_tensor(in, "shape", &from.shape);
    for (size_t i = 0; added && i < members->count; i++) {
        const td_value *member = &members->items[i];
        added = is_taken(&from, member) || (npz_check_new(in, member->name) &&
                                            values_add_as(in->context, &in->values, member, member->name));
    }
    in->own_format = &format_scipy;
    return added;
}
