#include "ops/kernels/cells.h"

#include "ops/kernels/lanes.h"
#include "tensord/half.h"

#include <float.h>
#include <math.h>

#define LANES TD_LANES(float)
#define CORNERS 4
#define MARK_BITS 32
#define LARGEST_SAFE 0x1p126f
// A point's value takes four roundings on any path, so it is off by at most about 2^-22 of the largest
// corner. A plane that lies this share below another at all corners thus loses to it throughout the cell.
#define MARGIN 0x1p-19f

typedef TD_VECTOR(float) floats;
typedef TD_VECTOR(int32_t) integers;
typedef TD_VECTOR(uint32_t) words;

_Static_assert(LANES <= CELL_PADDING, "a vector may start at a row's last element");

static bool load(float *restrict to, const float *restrict from, size_t width, float sign) {
    uint32_t largest = 0;
    for (size_t i = 0; i < width; i++) {
        to[i] = from[i] * sign;
        largest = TD_MAX(largest, td_float_bits(from[i]) & INT32_MAX);
    }
    memset(to + width, 0, CELL_PADDING * sizeof *to);
    return largest <= td_float_bits(LARGEST_SAFE);
}

TD_INLINE floats vector_at(const float *from) {
    floats vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

TD_INLINE floats lower(floats a, floats b) {
    return TD_VECTOR_SELECT(a < b, a, b);
}

TD_INLINE floats higher(floats a, floats b) {
    return TD_VECTOR_SELECT(a > b, a, b);
}

// Of a vector of cells, from `cell` on.
TD_INLINE void load_corners(const cell_band *band, size_t plane, size_t cell, floats *corners) {
    size_t at = plane * (band->width + CELL_PADDING) + cell;
    corners[0] = vector_at(band->top + at);
    corners[1] = vector_at(band->top + at + 1);
    corners[2] = vector_at(band->bottom + at);
    corners[3] = vector_at(band->bottom + at + 1);
}

// The corners of the plane whose lowest corner is highest, less the margin.
TD_INLINE void find_bars(const cell_band *band, size_t cell, floats *bars) {
    floats corners[CORNERS], best = (floats){0} - INFINITY, size = {0};
    load_corners(band, 0, cell, bars);
    for (size_t plane = 0; plane < band->planes; plane++) {
        load_corners(band, plane, cell, corners);
        floats lowest = lower(lower(corners[0], corners[1]), lower(corners[2], corners[3]));
        integers wins = lowest > best;
        best = TD_VECTOR_SELECT(wins, lowest, best);
        for (int i = 0; i < CORNERS; i++) {
            bars[i] = TD_VECTOR_SELECT(wins, corners[i], bars[i]);
        }
    }
    for (int i = 0; i < CORNERS; i++) {
        size = higher(size, higher(bars[i], -bars[i]));
    }
    for (int i = 0; i < CORNERS; i++) {
        bars[i] -= size * MARGIN + FLT_MIN; // FLT_MIN covers the rounding of subnormal products.
    }
}

// Sets a bit for each plane that reaches a bar. The marks are [words, LANES].
static void mark_contenders(const cell_band *band, size_t cell) {
    floats bars[CORNERS], corners[CORNERS];
    find_bars(band, cell, bars);
    for (size_t first = 0; first < band->planes; first += MARK_BITS) {
        words marks = {0}, bit = (words){0} + 1;
        for (size_t plane = first; plane < TD_MIN(first + MARK_BITS, band->planes); plane++, bit += bit) {
            load_corners(band, plane, cell, corners);
            marks |= bit & (words)((corners[0] >= bars[0]) | (corners[1] >= bars[1]) |
                                   (corners[2] >= bars[2]) | (corners[3] >= bars[3]));
        }
        memcpy(band->marks + first / MARK_BITS * LANES, &marks, sizeof marks);
    }
}

// A vector of columns from `column` on. Lanes beyond the cell get rubbish, which the next cell overwrites.
static void compare_contenders(const cell_band *band, const uint32_t *marks, size_t column) {
    floats left = vector_at(band->left_weights + column), right = vector_at(band->right_weights + column);
    floats best[CELL_ROWS];
    integers winners[CELL_ROWS];
    size_t rows = band->rows;
    for (size_t row = 0; row < CELL_ROWS; row++) {
        best[row] = (floats){0} - INFINITY;
        winners[row] = (integers){0};
    }
    for (size_t first = 0; first < band->planes; first += MARK_BITS, marks += LANES) {
        for (uint32_t bits = *marks; bits; bits &= bits - 1) {
            size_t plane = first + (size_t)__builtin_ctz(bits);
            size_t at = plane * (band->width + CELL_PADDING) + band->first[column];
            floats top = left * band->top[at] + right * band->top[at + 1];
            floats bottom = left * band->bottom[at] + right * band->bottom[at + 1];
            integers number = (integers){0} + (int32_t)plane;
            for (size_t row = 0; row < rows; row++) {
                floats value = band->top_weights[row] * top + band->bottom_weights[row] * bottom;
                integers wins = value > best[row];
                best[row] = TD_VECTOR_SELECT(wins, value, best[row]);
                winners[row] = TD_VECTOR_SELECT(wins, number, winners[row]);
            }
        }
    }
    for (size_t row = 0; row < rows; row++) {
        memcpy(band->winners + row * (band->columns + CELL_PADDING) + column, &winners[row], sizeof *winners);
    }
}

static void find_winners(const cell_band *band) {
    size_t marked = band->first[0];
    mark_contenders(band, marked);
    for (size_t column = 0;
         column < band->columns && atomic_load_explicit(band->cancel, memory_order_relaxed) == TD_OK;) {
        size_t cell = band->first[column], end = TD_MIN(column + LANES, band->columns);
        if (cell >= marked + LANES) {
            marked = cell;
            mark_contenders(band, marked);
        }
        compare_contenders(band, band->marks + (cell - marked), column);
        while (band->first[end - 1] != cell) {
            end--;
        }
        column = end;
    }
}

static void widen(int64_t *restrict to, const int32_t *restrict winners, size_t count, int32_t start,
                  int32_t step) {
    for (size_t i = 0; i < count; i++) {
        to[i] = start + step * winners[i];
    }
}

const cell_table TD_KERNELS(cell_kernels) = {load, find_winners, widen};
