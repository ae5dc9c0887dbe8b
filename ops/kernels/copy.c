#include "ops/kernels/copy.h"

#include "ops/kernels/weave.h"

TD_INLINE char *to_at(char *to, copy_axis axis, size_t index) {
    return to + (ptrdiff_t)index * axis.to_step;
}

TD_INLINE const char *from_at(const char *from, copy_axis axis, size_t index) {
    return from + (ptrdiff_t)index * axis.from_step;
}

typedef enum { GATHER, ROWS, FILL, REVERSE, ALTERNATE } row_kind;

TD_INLINE void gather_row(char *to, const char *from, copy_axis x, size_t width) {
#pragma GCC unroll 4
    for (size_t i = 0; i < x.size; i++) {
        memcpy(to_at(to, x, i), from_at(from, x, i), width);
    }
}

TD_INLINE void reverse_row(char *restrict to, const char *restrict from, size_t count, size_t width) {
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * width, from - i * width, width);
    }
}

// Apart from reverse_row, since gcc does not vectorise narrow elements under a signed stride.
TD_INLINE void alternate_row(char *restrict to, const char *restrict from, size_t count, size_t width) {
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * width, from + 2 * i * width, width);
    }
}

// For ROWS, `width` is the unit of td_move_run.
TD_INLINE void copy_rows(char *to, const char *from, copy_block block, row_kind kind, size_t width) {
    for (size_t z = 0; z < block.z.size; z++) {
        for (size_t y = 0; y < block.y.size; y++) {
            char *row = to_at(to_at(to, block.z, z), block.y, y);
            const char *source = from_at(from_at(from, block.z, z), block.y, y);
            if (kind == ROWS) {
                td_move_run(row, source, block.x.size * block.width, width);
            } else if (kind == FILL) {
                td_fill_run(row, td_pattern_of(source, width), block.x.size * width);
            } else if (kind == REVERSE) {
                reverse_row(row, source, block.x.size, width);
            } else if (kind == ALTERNATE) {
                alternate_row(row, source, block.x.size, width);
            } else {
                gather_row(row, source, block.x, width);
            }
        }
    }
}

static void gather(char *to, const char *from, const copy_block *block) {
    TD_BY_WIDTH(block->width, copy_rows, to, from, *block, GATHER);
}

static void rows(char *to, const char *from, const copy_block *block) {
    TD_BY_RUN(block->x.size * block->width, copy_rows, to, from, *block, ROWS);
}

static void fill(char *to, const char *from, const copy_block *block) {
    TD_BY_WIDTH(block->width, copy_rows, to, from, *block, FILL);
}

static void reverse(char *to, const char *from, const copy_block *block) {
    TD_BY_WIDTH(block->width, copy_rows, to, from, *block, REVERSE);
}

static void alternate(char *to, const char *from, const copy_block *block) {
    TD_BY_WIDTH(block->width, copy_rows, to, from, *block, ALTERNATE);
}

TD_INLINE void weave_ways(char *to, const char *from, copy_block block, td_weave_kind kind, size_t ways,
                          size_t width) {
    td_weave how = {kind, width, ways, kind == TD_WEAVE ? block.x.from_step : block.y.to_step, 0};
    size_t count = kind == TD_WEAVE ? block.y.size : block.x.size;
    for (size_t z = 0; z < block.z.size; z++) {
        td_weave_run(to_at(to, block.z, z), from_at(from, block.z, z), count, how);
    }
}

static void weave_long(char *to, const char *from, const copy_block *block, td_weave_kind kind) {
#define WEAVE_AS(kind, ways)                                                                                 \
    ((ways) == 2   ? TD_BY_WIDTH(block->width, weave_ways, to, from, *block, kind, 2)                        \
     : (ways) == 3 ? TD_BY_WIDTH(block->width, weave_ways, to, from, *block, kind, 3)                        \
                   : TD_BY_WIDTH(block->width, weave_ways, to, from, *block, kind, 4))
    kind == TD_WEAVE ? WEAVE_AS(TD_WEAVE, block->x.size) : WEAVE_AS(TD_UNWEAVE, block->y.size);
#undef WEAVE_AS
}

#define STAGE_BYTES 4096

// Short rows that join up in the planes do so on the woven side too, on the stack, and move as one long row.
TD_INLINE void weave_block(char *to, const char *from, const copy_block *block, td_weave_kind kind) {
    copy_block joined = *block;
    size_t *length = kind == TD_WEAVE ? &joined.y.size : &joined.x.size;
    size_t row_length = *length, woven_bytes = block->x.size * block->y.size * block->width;
    if (!copy_joins_rows(row_length * block->width,
                         kind == TD_WEAVE ? block->z.from_step : block->z.to_step)) {
        weave_long(to, from, block, kind);
        return;
    }
    _Alignas(TD_CACHE_LINE) char stage[STAGE_BYTES];
    copy_block woven = {1, {woven_bytes, 1, 1}, block->z, {1, 0, 0}};
    *(kind == TD_WEAVE ? &woven.y.from_step : &woven.y.to_step) = (ptrdiff_t)woven_bytes;
    joined.z.size = 1;
    for (size_t z = 0, most = STAGE_BYTES / woven_bytes; z < block->z.size; z += most) {
        woven.y.size = TD_MIN(most, block->z.size - z);
        *length = woven.y.size * row_length;
        if (kind == TD_WEAVE) {
            weave_long(stage, from_at(from, block->z, z), &joined, kind);
            rows(to_at(to, block->z, z), stage, &woven);
        } else {
            rows(stage, from_at(from, block->z, z), &woven);
            weave_long(to_at(to, block->z, z), stage, &joined, kind);
        }
    }
}

static void weave(char *to, const char *from, const copy_block *block) {
    weave_block(to, from, block, TD_WEAVE);
}

static void unweave(char *to, const char *from, const copy_block *block) {
    weave_block(to, from, block, TD_UNWEAVE);
}

// Zipping row i with row i + side / 2, log2(side) times over, transposes the square.
TD_INLINE void transpose_square(char *to, size_t to_step, const char *from, ptrdiff_t from_step,
                                size_t width) {
    size_t side = COPY_SQUARE_BYTES / width;
    td_zip_row square[COPY_SQUARE_BYTES], zipped[COPY_SQUARE_BYTES];
    for (size_t i = 0; i < side; i++) {
        memcpy(&square[i], from + (ptrdiff_t)i * from_step, sizeof(td_zip_row));
    }
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctzll(side); round++) {
        for (size_t i = 0; i < side / 2; i++) {
            zipped[2 * i] = TD_BY_WIDTH(width, TD_ZIP, square[i], square[i + side / 2], 0);
            zipped[2 * i + 1] = TD_BY_WIDTH(width, TD_ZIP, square[i], square[i + side / 2], 8);
        }
        for (size_t i = 0; i < side; i++) {
            square[i] = zipped[i];
        }
    }
    for (size_t i = 0; i < side; i++) {
        memcpy(to + i * to_step, &square[i], sizeof(td_zip_row));
    }
}

#define TILE_ROWS 64
#define TILE_ROW_BYTES 256
#define ROWS_AHEAD 16

// A tile's rows are too short and too far apart for the hardware to see them coming.
TD_INLINE void prefetch_rows(const char *first, ptrdiff_t step, size_t begin, size_t end, size_t bytes) {
    for (size_t row = begin; row < end; row++) {
        for (size_t at = 0; at < bytes + TD_CACHE_LINE - 1; at += TD_CACHE_LINE) {
            td_will_read(first, row * (size_t)step + TD_MIN(at, bytes - 1));
        }
    }
}

// Goes through a block on the stack, so that both sides see whole lines however their rows collide in the
// cache. The squares at the edges overlap their neighbours.
TD_INLINE void transpose_tile(char *to, const char *from, copy_axis x, copy_axis y, size_t width) {
    _Alignas(TD_CACHE_LINE) char stage[TILE_ROWS][TILE_ROW_BYTES];
    size_t side = COPY_SQUARE_BYTES / width;
    bool scattered = y.size * width >= TD_CACHE_LINE;
    for (size_t next_x = 0; next_x < x.size; next_x += side) {
        size_t i = TD_MIN(next_x, x.size - side);
        if (scattered) {
            prefetch_rows(from, x.from_step, i + ROWS_AHEAD, i + ROWS_AHEAD + side, y.size * width);
        } else {
            td_will_read(from_at(from, x, i), TD_PREFETCH_DISTANCE);
        }
        for (size_t next_y = 0; next_y < y.size; next_y += side) {
            size_t j = TD_MIN(next_y, y.size - side);
            transpose_square(&stage[j][i * width], TILE_ROW_BYTES, from_at(from, x, i) + j * width,
                             x.from_step, width);
        }
    }
    size_t last = x.size * width - COPY_SQUARE_BYTES;
    for (size_t j = 0; j < y.size; j++) {
        // The same row of the next tile.
        prefetch_rows(to + x.size * width, y.to_step, j, j + 1, x.size * width);
        for (size_t next = 0; next < last + COPY_SQUARE_BYTES; next += COPY_SQUARE_BYTES) {
            memcpy(to_at(to, y, j) + TD_MIN(next, last), &stage[j][TD_MIN(next, last)], COPY_SQUARE_BYTES);
        }
    }
}

// Rows of the destination that fit a line need no block on the stack, since each is written in one go.
TD_INLINE void transpose_to_short_rows(char *to, const char *from, copy_axis x, copy_axis y, size_t width) {
    size_t side = COPY_SQUARE_BYTES / width;
    for (size_t next_y = 0; next_y < y.size; next_y += side) {
        size_t j = TD_MIN(next_y, y.size - side);
        for (size_t next_x = 0; next_x < x.size; next_x += side) {
            size_t i = TD_MIN(next_x, x.size - side);
            transpose_square(to_at(to, y, j) + i * width, (size_t)y.to_step, from_at(from, x, i) + j * width,
                             x.from_step, width);
        }
    }
}

TD_INLINE void transpose_block(char *to, const char *from, copy_block block, size_t width) {
    size_t side = COPY_SQUARE_BYTES / width;
    if (block.x.size < side || block.y.size < side) {
        gather(to, from, &block);
        return;
    }
    copy_axis x = block.x, y = block.y;
    for (size_t z = 0; z < block.z.size; z++) {
        if (block.x.size * width <= TD_CACHE_LINE) {
            transpose_to_short_rows(to_at(to, block.z, z), from_at(from, block.z, z), x, y, width);
            continue;
        }
        for (size_t next_y = 0; next_y < block.y.size; next_y += TILE_ROWS) {
            size_t j = TD_MIN(next_y, block.y.size - side);
            y.size = TD_MIN(TILE_ROWS, block.y.size - j);
            for (size_t next_x = 0; next_x < block.x.size; next_x += TILE_ROW_BYTES / width) {
                size_t i = TD_MIN(next_x, block.x.size - side);
                x.size = TD_MIN(TILE_ROW_BYTES / width, block.x.size - i);
                transpose_tile(to_at(to_at(to, block.z, z), y, j) + i * width,
                               from_at(from_at(from, block.z, z), x, i) + j * width, x, y, width);
            }
        }
    }
}

static void transpose(char *to, const char *from, const copy_block *block) {
    TD_BY_WIDTH(block->width, transpose_block, to, from, *block);
}

const copy_table TD_KERNELS(copy_kernels) = {gather,    rows,  fill,    reverse,
                                             alternate, weave, unweave, transpose};
