#include "ops/kernels/sparse_product.h"

#include "ops/kernels/move.h"

#include <math.h>

#define LANES (TD_VECTOR_BYTES / sizeof(double))
// The columns whose sums stay in registers while a row's entries pass.
#define TILE (16 * LANES)
#define CANCEL_STEP ((size_t)1 << 14)
#define ENTRIES_AHEAD 8
// The widest b that fills no vector, and the entries in a block of its loop.
#define NARROW 3
#define BLOCK 256

typedef double lanes __attribute__((vector_size(TD_VECTOR_BYTES)));

TD_INLINE double load(const void *from, size_t at, bool doubles) {
    return doubles ? ((const double *)from)[at] : (double)((const float *)from)[at];
}

TD_INLINE lanes load_lanes(const void *from, size_t at, bool doubles) {
    lanes loaded;
    if (doubles) {
        memcpy(&loaded, (const double *)from + at, sizeof loaded);
        return loaded;
    }
    const float *floats = (const float *)from + at;
#ifdef TD_AVX2
    return _mm256_cvtps_pd(_mm_loadu_ps(floats));
#else
    return (lanes){floats[0], floats[1]};
#endif
}

TD_INLINE void store(void *to, size_t at, const double *sums, size_t count, bool doubles) {
    for (size_t i = 0; i < count; i++) {
        if (doubles) {
            ((double *)to)[at + i] = isnan(sums[i]) ? (double)NAN : sums[i];
        } else {
            float rounded = (float)sums[i];
            ((float *)to)[at + i] = isnan(rounded) ? NAN : rounded;
        }
    }
}

TD_INLINE void prefetch_b(const sparse_product *p, size_t entry, size_t column, size_t span, bool doubles) {
    size_t size = doubles ? sizeof(double) : sizeof(float);
    size_t line = (size_t)p->indices[2 * TD_MIN(entry + ENTRIES_AHEAD, p->count - 1) + 1];
    size_t start = (line * p->width + column) * size;
    for (size_t at = 0; at < span * size; at += TD_CACHE_LINE) {
        td_will_read(p->b, start + at);
    }
    td_will_read(p->b, start + span * size - 1);
    td_will_read(p->indices + 2 * entry, TD_PREFETCH_DISTANCE);
}

// Writes `span` columns, in whole vectors, of the row that starts at `entry`. Returns the entry after that
// row, or 0 to give up.
TD_INLINE size_t multiply_tile(const sparse_product *p, size_t entry, size_t column, size_t span,
                               bool doubles) {
    int64_t row = p->indices[2 * entry];
    lanes sums[TILE / LANES] = {0};
    do {
        size_t line = (size_t)p->indices[2 * entry + 1];
        if (line >= p->depth || (entry % CANCEL_STEP == 0 && *p->cancel != TD_OK)) {
            return 0;
        }
        prefetch_b(p, entry, column, span, doubles);
        double value = load(p->values, entry, doubles);
        for (size_t i = 0; i < span / LANES; i++) {
            sums[i] += value * load_lanes(p->b, line * p->width + column + i * LANES, doubles);
        }
    } while (++entry < p->count && p->indices[2 * entry] == row);
    double finished[TILE];
    for (size_t i = 0; i < span / LANES; i++) {
        lanes sum = sums[i];
        memcpy(finished + i * LANES, &sum, sizeof sum);
    }
    store(p->y, (size_t)row * p->width + column, finished, span, doubles);
    return entry;
}

// Takes the narrowest tile that holds the remaining columns and fits in b. It may overlap the one before.
TD_INLINE size_t multiply_row(const sparse_product *p, size_t entry, bool doubles) {
    for (size_t column = 0;;) {
        size_t span = TILE;
        while (span > p->width || (span > NARROW + 1 && span / 2 >= p->width - column)) {
            span /= 2;
        }
        column = TD_MIN(column, p->width - span);
        size_t next = span == TILE       ? multiply_tile(p, entry, column, TILE, doubles)
                      : span == TILE / 2 ? multiply_tile(p, entry, column, TILE / 2, doubles)
                      : span == TILE / 4 ? multiply_tile(p, entry, column, TILE / 4, doubles)
                      : span == TILE / 8 ? multiply_tile(p, entry, column, TILE / 8, doubles)
                                         : multiply_tile(p, entry, column, NARROW + 1, doubles);
        column += span;
        if (next == 0 || column == p->width) {
            return next;
        }
        if (*p->cancel != TD_OK) {
            return 0;
        }
    }
}

// A piece's entries, less those that continue the row before. Its rows are in (before, last].
typedef struct {
    size_t begin, end;
    int64_t before, last;
} share;

static share share_of(const sparse_product *p, size_t begin, size_t end) {
    share own = {begin, end, begin > 0 ? p->indices[2 * (begin - 1)] : -1, p->indices[2 * (end - 1)]};
    while (begin > 0 && own.begin < end && p->indices[2 * own.begin] == own.before) {
        own.begin++;
    }
    return own;
}

TD_INLINE bool multiply_wide(const sparse_product *p, share own, bool doubles) {
    for (size_t entry = own.begin; entry < own.end;) {
        int64_t row = p->indices[2 * entry];
        entry = row > own.before && row <= own.last ? multiply_row(p, entry, doubles) : 0;
        if (entry == 0) {
            return false;
        }
        own.before = row;
    }
    return true;
}

// The rows that a block of entries meets. The last is still open.
typedef struct {
    size_t open;
    int64_t rows[BLOCK + 1];
    double sums[(BLOCK + 1) * NARROW];
} row_sums;

// No branch depends on where a row ends, so the loads from b overlap across short rows.
TD_INLINE bool add_block(const sparse_product *p, size_t begin, size_t end, row_sums *met, size_t width,
                         bool doubles) {
    size_t open = 0;
    int64_t before = met->rows[0];
    memset(met->sums + width, 0, (end - begin) * width * sizeof *met->sums);
    for (size_t entry = begin; entry < end; entry++) {
        int64_t row = p->indices[2 * entry];
        size_t line = (size_t)p->indices[2 * entry + 1];
        if (row < before || line >= p->depth) {
            return false;
        }
        td_will_read(p->indices + 2 * entry, TD_PREFETCH_DISTANCE);
        open += row != before;
        met->rows[open] = before = row;
        double value = load(p->values, entry, doubles);
        for (size_t column = 0; column < width; column++) {
            met->sums[open * width + column] += value * load(p->b, line * width + column, doubles);
        }
    }
    met->open = open;
    return true;
}

// Past the end of the piece, a block takes only the rest of the last row.
static size_t end_of_block(const sparse_product *p, size_t begin, const share *own) {
    size_t limit = TD_MIN(begin + BLOCK, p->count);
    size_t end = TD_MAX(begin, TD_MIN(limit, own->end));
    while (end < limit && p->indices[2 * end] == own->last) {
        end++;
    }
    return end;
}

TD_INLINE bool multiply_narrow(const sparse_product *p, share own, size_t width, bool doubles) {
    row_sums met = {.rows = {p->indices[2 * own.begin]}};
    if (met.rows[0] <= own.before) {
        return false;
    }
    for (size_t begin = own.begin, end; (end = end_of_block(p, begin, &own)) > begin; begin = end) {
        if (*p->cancel != TD_OK || !add_block(p, begin, end, &met, width, doubles) ||
            met.rows[met.open] > own.last) {
            return false;
        }
        for (size_t i = 0; i < met.open; i++) {
            store(p->y, (size_t)met.rows[i] * width, met.sums + i * width, width, doubles);
        }
        met.rows[0] = met.rows[met.open];
        memmove(met.sums, met.sums + met.open * width, width * sizeof *met.sums);
    }
    store(p->y, (size_t)own.last * width, met.sums, width, doubles);
    return true;
}

TD_INLINE bool multiply_by_width(const sparse_product *p, share own, bool doubles) {
    return p->width > NARROW ? multiply_wide(p, own, doubles)
           : p->width > 1    ? multiply_narrow(p, own, p->width, doubles)
                             : multiply_narrow(p, own, 1, doubles);
}

static bool by_rows(const sparse_product *product, size_t begin, size_t end) {
    const sparse_product p = *product;
    share own = share_of(&p, begin, end);
    return own.begin == own.end ||
           (p.doubles ? multiply_by_width(&p, own, true) : multiply_by_width(&p, own, false));
}

TD_INLINE bool scatter_entries(const sparse_product *p, size_t begin, size_t end, double *restrict sums,
                               size_t width, bool doubles) {
    for (size_t entry = begin; entry < end; entry++) {
        size_t row = (size_t)p->indices[2 * entry];
        size_t line = (size_t)p->indices[2 * entry + 1];
        if (row >= p->height || line >= p->depth) {
            return false;
        }
        td_will_read(p->indices + 2 * entry, TD_PREFETCH_DISTANCE);
        double value = load(p->values, entry, doubles);
        for (size_t column = 0; column < width; column++) {
            sums[row * width + column] += value * load(p->b, line * width + column, doubles);
        }
    }
    return true;
}

TD_INLINE bool scatter_by_width(const sparse_product *p, size_t begin, size_t end, double *sums,
                                bool doubles) {
    return p->width == 1 ? scatter_entries(p, begin, end, sums, 1, doubles)
                         : scatter_entries(p, begin, end, sums, p->width, doubles);
}

static bool scatter(const sparse_product *p, size_t begin, size_t end, double *sums) {
    return p->doubles ? scatter_by_width(p, begin, end, sums, true)
                      : scatter_by_width(p, begin, end, sums, false);
}

static void round_sums(const sparse_product *p, const double *sums, size_t begin, size_t end) {
    store(p->y, begin, sums + begin, end - begin, p->doubles);
}

const sparse_product_table TD_KERNELS(sparse_product_kernels) = {by_rows, scatter, round_sums};
