// From the entries that a file lists to the whole matrix.
#include "server/formats/binary/binary.h"
#include "server/formats/mtx/mtx.h"

#define TILE 32
#define TILES_PER_PIECE 64

// A value's mirror image is `(bits ^ flip) + carry`, which negates it where the matrix is skew-symmetric.
typedef struct {
    const mtx_file *file;
    const uint8_t *from;
    uint8_t *to;
    size_t size;
    uint64_t flip;
    uint64_t carry;
    const int64_t *known;
    int64_t *indices;
} mirror;

static mirror mirror_of(const mtx_file *file, const td_tensor *from, const td_tensor *to) {
    mirror mirroring = {.file = file, .from = from->data, .to = to->data, .size = td_dtype_size(to->dtype)};
    if (file->symmetry == MTX_SKEW) {
        mirroring.carry = !td_dtype_in(to->dtype, TD_FLOATS);
        mirroring.flip = mirroring.carry ? UINT64_MAX : (uint64_t)1 << (8 * mirroring.size - 1);
    }
    return mirroring;
}

// The file's own dtypes all take 8 bytes, and a constant size needs no call to memcpy.
static inline uint64_t load(const mirror *mirroring, size_t index) {
    return mirroring->size == 8 ? binary_get(mirroring->from + 8 * index, 8)
                                : binary_get(mirroring->from + mirroring->size * index, mirroring->size);
}

static inline void store(const mirror *mirroring, size_t index, uint64_t bits) {
    if (mirroring->size == 8) {
        binary_put(mirroring->to + 8 * index, 8, bits);
    } else {
        binary_put(mirroring->to + mirroring->size * index, mirroring->size, bits);
    }
}

static inline uint64_t load_mirrored(const mirror *mirroring, size_t index) {
    return (load(mirroring, index) ^ mirroring->flip) + mirroring->carry;
}

static void mirror_piece(void *argument, size_t number, size_t end) {
    (void)end;
    const mirror mirroring = *(const mirror *)argument;
    const mtx_piece piece = mirroring.file->pieces[number];
    size_t to = piece.first_mirrored;
    for (size_t from = piece.first_entry; from < piece.first_entry + piece.entries; from++) {
        const int64_t *position = mirroring.known + 2 * from;
        if (position[0] == position[1]) {
            continue;
        }
        if (mirroring.indices) {
            mirroring.indices[2 * to] = position[1];
            mirroring.indices[2 * to + 1] = position[0];
        }
        store(&mirroring, to++, load_mirrored(&mirroring, from));
    }
}

static bool grow_rows(td_context *context, td_tensor *tensor, size_t rows) {
    void *data = tensor->data;
    tensor->shape[0] = (int64_t)rows;
    if (!td_tensor_describe(context, tensor->dtype, tensor->rank, tensor->shape, tensor)) {
        return false;
    }
    tensor->data = td_resize(context, data, tensor->count, td_dtype_size(tensor->dtype));
    tensor->buffer = td_buffer_of(tensor->data);
    return tensor->data != NULL;
}

bool mtx_mirror_entries(td_context *context, const mtx_file *file, const int64_t *known, td_tensor *indices,
                        td_tensor *values) {
    size_t total = file->entries;
    for (size_t i = 0; i < file->piece_count; i++) {
        file->pieces[i].first_mirrored = total;
        total += file->pieces[i].mirrored;
    }
    if (total == file->entries) {
        return true;
    }
    if (!grow_rows(context, values, total) || (indices && !grow_rows(context, indices, total))) {
        return false;
    }
    mirror mirroring = mirror_of(file, values, values);
    mirroring.indices = indices ? indices->data : NULL;
    mirroring.known = indices ? indices->data : known;
    return td_parallel(context, file->piece_count, 1, mirror_piece, &mirroring);
}

// Fills the part of a tile that is on or below the diagonal, and its mirror image.
static void unfold_tile(const mirror *mirroring, size_t top, size_t left) {
    size_t side = (size_t)mirroring->file->shape[0];
    size_t gap = mirroring->file->symmetry == MTX_SKEW;
    for (size_t column = left; column < TD_MIN(left + TILE, side); column++) {
        size_t first_entry = column * (side - gap) - column * (column - 1) / 2;
        if (gap && top == left) {
            store(mirroring, column * side + column, 0);
        }
        for (size_t row = TD_MAX(top, column + gap); row < TD_MIN(top + TILE, side); row++) {
            size_t entry = first_entry + row - column - gap;
            uint64_t bits = load(mirroring, entry);
            store(mirroring, row * side + column, bits);
            // As in SciPy, an array's zero does not become -0.0.
            store(mirroring, column * side + row, bits ? load_mirrored(mirroring, entry) : 0);
        }
    }
}

static void unfold_tiles(void *argument, size_t begin, size_t end) {
    const mirror mirroring = *(const mirror *)argument;
    size_t across = td_piece_count((size_t)mirroring.file->shape[0], TILE);
    for (size_t tile = begin; tile < end; tile++) {
        unfold_tile(&mirroring, tile % across * TILE, tile / across * TILE);
    }
}

bool mtx_unfold_array(td_context *context, const mtx_file *file, const td_tensor *entries,
                      td_tensor *matrix) {
    if (file->symmetry == MTX_GENERAL) {
        td_tensor columns = *entries;
        columns.rank = 2;
        columns.shape[0] = file->shape[1];
        columns.shape[1] = file->shape[0];
        return td_tensor_permute(context, &columns, (const int[]){1, 0}, matrix);
    }
    if (!td_tensor_new(context, entries->dtype, 2, file->shape, matrix)) {
        return false;
    }
    mirror mirroring = mirror_of(file, entries, matrix);
    size_t across = td_piece_count((size_t)file->shape[0], TILE);
    return td_parallel(context, across * across, TILES_PER_PIECE, unfold_tiles, &mirroring);
}
