#include "ops/kernels/sparse_product.h"

#include "ops/kernels/move.h"

#include <math.h>

#define LANES (TD_VECTOR_BYTES / sizeof(double))
// The columns whose sums stay in registers while a row's entries pass.
#define TILE (8 * LANES)
#define CANCEL_STEP ((size_t)1 << 14)
#define ENTRIES_AHEAD 8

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
    for (size_t at = 0; at < span * size; at += TD_CACHE_LINE) {
        td_will_read(p->b, (line * p->width + column) * size + at);
    }
}

// Writes `span` columns, 1 or whole vectors, of the row that starts at `entry`. Returns the entry after that
// row, or 0 to give up.
TD_INLINE size_t multiply_tile(const sparse_product *p, size_t entry, size_t column, size_t span,
                               bool doubles) {
    int64_t row = p->indices[2 * entry];
    lanes sums[TILE / LANES] = {0};
    double lone_sum = 0;
    do {
        size_t line = (size_t)p->indices[2 * entry + 1];
        if (line >= p->depth || (entry % CANCEL_STEP == 0 && *p->cancel != TD_OK)) {
            return 0;
        }
        double value = load(p->values, entry, doubles);
        if (span == 1) {
            td_will_read(p->indices + 2 * entry, TD_PREFETCH_DISTANCE);
            lone_sum += value * load(p->b, line * p->width + column, doubles);
        } else {
            prefetch_b(p, entry, column, span, doubles);
        }
        for (size_t i = 0; i < span / LANES; i++) {
            sums[i] += value * load_lanes(p->b, line * p->width + column + i * LANES, doubles);
        }
    } while (++entry < p->count && p->indices[2 * entry] == row);
    double finished[TILE];
    finished[0] = lone_sum;
    for (size_t i = 0; i < span / LANES; i++) {
        lanes sum = sums[i];
        memcpy(finished + i * LANES, &sum, sizeof sum);
    }
    store(p->y, (size_t)row * p->width + column, finished, span, doubles);
    return entry;
}

// The last tile may overlap the one before it.
TD_INLINE size_t multiply_row(const sparse_product *p, size_t entry, size_t span, bool doubles) {
    size_t last = p->width - span;
    for (size_t column = 0;; column += span) {
        size_t next = multiply_tile(p, entry, TD_MIN(column, last), span, doubles);
        if (next == 0 || column >= last) {
            return next;
        }
        if (*p->cancel != TD_OK) {
            return 0;
        }
    }
}

TD_INLINE bool multiply_rows(const sparse_product *product, size_t begin, size_t end, size_t span,
                             bool doubles) {
    const sparse_product p = *product;
    int64_t before = begin > 0 ? p.indices[2 * (begin - 1)] : -1;
    int64_t last = p.indices[2 * (end - 1)];
    size_t entry = begin;
    while (begin > 0 && entry < end && p.indices[2 * entry] == before) {
        entry++;
    }
    while (entry < end) {
        int64_t row = p.indices[2 * entry];
        entry = row > before && row <= last ? multiply_row(&p, entry, span, doubles) : 0;
        if (entry == 0) {
            return false;
        }
        before = row;
    }
    return true;
}

TD_INLINE bool multiply_by_span(const sparse_product *p, size_t begin, size_t end, bool doubles) {
    return p->width >= TILE       ? multiply_rows(p, begin, end, TILE, doubles)
           : p->width >= TILE / 2 ? multiply_rows(p, begin, end, TILE / 2, doubles)
           : p->width >= TILE / 4 ? multiply_rows(p, begin, end, TILE / 4, doubles)
           : p->width >= LANES    ? multiply_rows(p, begin, end, LANES, doubles)
                                  : multiply_rows(p, begin, end, 1, doubles);
}

static bool by_rows(const sparse_product *p, size_t begin, size_t end) {
    return p->doubles ? multiply_by_span(p, begin, end, true) : multiply_by_span(p, begin, end, false);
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
