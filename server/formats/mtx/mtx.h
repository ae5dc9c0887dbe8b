// Matrix Market. The header is read first, then the entries in two passes over pieces of the text: the first
// counts them, and the second converts them. Nothing is allocated by a count that the file only declares.
#ifndef SERVER_FORMATS_MTX_MTX_H
#define SERVER_FORMATS_MTX_MTX_H

#include "server/formats/format.h"
#include "server/text/encoding.h"

typedef enum { MTX_COORDINATE, MTX_ARRAY } mtx_layout;
typedef enum { MTX_REAL, MTX_INTEGER, MTX_UNSIGNED, MTX_PATTERN } mtx_field;
typedef enum { MTX_GENERAL, MTX_SYMMETRIC, MTX_SKEW } mtx_symmetry;

// The lines that start within [begin, end). The last may reach beyond.
typedef struct {
    const char *begin;
    const char *end;
    size_t first_entry;
    size_t entries;
    // The entries off the diagonal of a symmetric coordinate file, and the first above and below it, or NULL.
    size_t first_mirrored;
    size_t mirrored;
    const char *above;
    const char *below;
} mtx_piece;

typedef struct {
    utf8_text text;
    mtx_layout layout;
    mtx_field field;
    mtx_symmetry symmetry;
    int64_t shape[2];
    // The entries that the size line calls for.
    int64_t declared;
    // The end of the size line.
    const char *body;
    mtx_piece *pieces;
    size_t piece_count;
    // The entries in the text.
    size_t entries;
} mtx_file;

// Sets all from `layout` to `body`.
TD_CHECKED bool mtx_read_header(td_context *context, mtx_file *file);

// The first pass, which sets the rest.
TD_CHECKED bool mtx_survey(td_context *context, mtx_file *file);

// Room for the entries in the file's order.
typedef struct {
    // NULL where they are not wanted.
    int64_t *indices;
    void *values;
    td_dtype dtype;
    // The argument that asks for this dtype, or NULL where it is the file's own.
    const char *name;
} mtx_target;

// The second pass. The earliest fault in the text is the error.
TD_CHECKED bool mtx_read_entries(td_context *context, const mtx_file *file, const mtx_target *target);

// Appends the mirror image of each entry off the diagonal. `indices` may be NULL. `known` then gives them.
TD_CHECKED bool mtx_mirror_entries(td_context *context, const mtx_file *file, const int64_t *known,
                                   td_tensor *indices, td_tensor *values);

// The row-major matrix of an array file's entries.
TD_CHECKED bool mtx_unfold_array(td_context *context, const mtx_file *file, const td_tensor *entries,
                                 td_tensor *matrix);

const char *mtx_objection(const td_values *results);
TD_CHECKED bool mtx_encode(td_context *context, size_t max_memory, const td_values *results, reply *out);

#endif
