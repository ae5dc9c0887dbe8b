// The second pass: each piece converts its entries into the places that the first pass counted out.
#include "server/formats/binary/binary.h"
#include "server/formats/mtx/entry.h"

#include <inttypes.h>

typedef struct {
    const mtx_file *file;
    const mtx_target *target;
    // The first piece that is known to hold a fault.
    _Atomic size_t faulty;
} filling;

// The loop works on copies, so that the compiler knows that a store to the target cannot change them.
typedef struct {
    mtx_file file;
    mtx_target target;
    mtx_piece piece;
    mtx_fault fault;
} piece_walk;

// Both return the start of the next word, or NULL.
ELEMENT_INLINE const char *read_index(const char *at, const char *end, int64_t size, int64_t *index) {
    uint64_t number = 0;
    const char *next = element_take_digits(at, end, &number);
    if (next - at >= ELEMENT_MAX_DIGITS || !mtx_ends_word(next, end)) {
        mtx_word word = mtx_word_at(at, end);
        int64_t count;
        number = mtx_word_as_count(word, &count) ? (uint64_t)count : 0;
        next = word.end;
    }
    *index = (int64_t)(number - 1);
    return number > 0 && number <= (uint64_t)size ? mtx_after_blanks(next, end) : NULL;
}

ELEMENT_INLINE const char *read_value(const char *at, const char *end, td_dtype dtype, void *data,
                                      size_t entry) {
    element token;
    bool is_plain = element_scan(at, end, &token) && token.kind == ELEMENT_NUMBER &&
                    mtx_ends_word(token.end, end) &&
                    element_store(&token, dtype, data, entry) == ELEMENT_FITS;
    const char *next = is_plain ? token.end : mtx_store_value(at, end, dtype, data, entry);
    return next ? mtx_after_blanks(next, end) : NULL;
}

static mtx_fault_kind check_skew(td_dtype dtype, const void *values, size_t entry, bool on_diagonal) {
    size_t size = td_dtype_size(dtype);
    uint64_t bits = binary_get((const uint8_t *)values + entry * size, size);
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    bool is_float = td_dtype_in(dtype, TD_FLOATS);
    if (on_diagonal) {
        return bits == 0 || (is_float && bits == sign) ? MTX_SOUND : MTX_SKEW_DIAGONAL;
    }
    bool has_negative = td_dtype_in(dtype, TD_SIGNED) ? bits != sign : is_float || bits == 0;
    return has_negative ? MTX_SOUND : MTX_NO_NEGATIVE;
}

ELEMENT_INLINE const char *stop_at(piece_walk *walk, mtx_fault_kind kind, const char *line, const char *at) {
    walk->fault = (mtx_fault){kind, line, at};
    return NULL;
}

ELEMENT_INLINE const char *read_position(piece_walk *walk, const char *line, size_t entry,
                                         bool *on_diagonal) {
    int64_t row;
    int64_t column;
    const char *second = read_index(line, walk->file.text.end, walk->file.shape[0], &row);
    if (!second) {
        return stop_at(walk, MTX_BAD_ROW, line, line);
    }
    const char *next = read_index(second, walk->file.text.end, walk->file.shape[1], &column);
    if (!next) {
        return stop_at(walk, MTX_BAD_COLUMN, line, second);
    }
    if (walk->target.indices) {
        walk->target.indices[2 * entry] = row;
        walk->target.indices[2 * entry + 1] = column;
    }
    *on_diagonal = row == column;
    if (walk->file.symmetry != MTX_GENERAL) {
        walk->piece.mirrored += row != column;
        walk->piece.above = !walk->piece.above && row < column ? line : walk->piece.above;
        walk->piece.below = !walk->piece.below && row > column ? line : walk->piece.below;
    }
    return next;
}

// Returns the end of the line's content, or NULL with the fault set.
ELEMENT_INLINE const char *read_entry(piece_walk *walk, const char *line, size_t entry, td_dtype dtype) {
    const char *end = walk->file.text.end;
    if (entry >= (size_t)walk->file.declared) {
        return stop_at(walk, MTX_EXTRA_ENTRY, line, line);
    }
    bool on_diagonal = false;
    const char *value =
        walk->file.layout == MTX_ARRAY ? line : read_position(walk, line, entry, &on_diagonal);
    const char *next = value;
    if (!value) {
        return NULL;
    }
    if (walk->file.field == MTX_PATTERN) {
        ((double *)walk->target.values)[entry] = 1;
    } else if (!(next = read_value(value, end, dtype, walk->target.values, entry))) {
        return stop_at(walk, MTX_BAD_VALUE, line, value);
    }
    if (!mtx_is_done(next, end)) {
        return stop_at(walk, MTX_EXTRA_COLUMN, line, next);
    }
    mtx_fault_kind skew = walk->file.symmetry == MTX_SKEW
                              ? check_skew(dtype, walk->target.values, entry, on_diagonal)
                              : MTX_SOUND;
    return skew == MTX_SOUND ? next : stop_at(walk, skew, line, value);
}

ELEMENT_INLINE void read_lines(piece_walk *walk, td_dtype dtype) {
    const char *at = walk->piece.begin - 1;
    size_t entry = walk->piece.first_entry;
    while (at && (at = mtx_next_content(at, walk->piece.end, walk->file.text.end))) {
        at = read_entry(walk, at, entry++, dtype);
    }
}

static mtx_fault read_piece(const filling *filler, size_t number) {
    piece_walk walk = {*filler->file, *filler->target, filler->file->pieces[number], {MTX_SOUND, NULL, NULL}};
    walk.piece.mirrored = 0;
    if (walk.target.dtype == TD_FLOAT64) {
        read_lines(&walk, TD_FLOAT64);
    } else if (walk.target.dtype == TD_INT64) {
        read_lines(&walk, TD_INT64);
    } else {
        read_lines(&walk, walk.target.dtype);
    }
    filler->file->pieces[number] = walk.piece;
    return walk.fault;
}

static void fill_pieces(void *argument, size_t begin, size_t end) {
    filling *filler = argument;
    for (size_t piece = begin; piece < end && piece < filler->faulty; piece++) {
        if (read_piece(filler, piece).kind != MTX_SOUND) {
            td_keep_least(&filler->faulty, piece);
        }
    }
}

// Mirroring a file that lists both triangles could double its entries. This gives the first line at which
// both have appeared, or NULL.
static const char *find_second_triangle(const mtx_file *file, size_t pieces) {
    const char *above = NULL;
    const char *below = NULL;
    for (size_t i = 0; i < pieces; i++) {
        above = above ? above : file->pieces[i].above;
        below = below ? below : file->pieces[i].below;
    }
    return above && below ? TD_MAX(above, below) : NULL;
}

bool mtx_read_entries(td_context *context, const mtx_file *file, const mtx_target *target) {
    filling filler = {file, target, SIZE_MAX};
    if (!td_parallel(context, file->piece_count, 1, fill_pieces, &filler)) {
        return false;
    }
    size_t faulty = filler.faulty;
    const char *second = find_second_triangle(file, faulty == SIZE_MAX ? file->piece_count : faulty + 1);
    if (second) {
        return mtx_fail(
            context, file, second,
            "the entries now lie on both sides of the diagonal, but a matrix with a symmetry lists "
            "one triangle; leave out the other, or write general in the banner");
    }
    if (faulty != SIZE_MAX) {
        mtx_fault fault = read_piece(&filler, faulty);
        return mtx_report_fault(context, file, target, &fault);
    }
    return file->entries == (size_t)file->declared ||
           mtx_fail(context, file, file->text.end,
                    "the file ends after %zu of the %" PRId64 " entries that its header calls for",
                    file->entries, file->declared);
}
