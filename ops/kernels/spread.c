#include "ops/kernels/spread.h"

#include "ops/kernels/weave.h"

TD_INLINE void scatter_elements(const uint16_t *offsets, spread_tile tile, size_t width) {
#pragma GCC unroll 4
    for (size_t i = 0; i < tile.rows; i++) {
        memcpy(tile.to + offsets[i], tile.from + i * width, width);
    }
}

TD_INLINE void spread_row(char *to, const char *from, size_t length, td_weave how) {
    // Nothing follows the last element: those bytes belong to another row, or to nobody.
    size_t last = length - 1;
    td_weave_run(to, from, last, how);
    memcpy(to + last * how.ways * how.width, from + last * how.width, how.width);
}

TD_INLINE void weave_rows(const spread_layout *layout, spread_tile tile, size_t ways, size_t width) {
    td_weave how = {TD_SPREAD, width, ways, 0, layout->pattern};
    for (size_t row = 0; row < tile.rows; row++) {
        spread_row(tile.to + layout->offsets[row], tile.from + row * tile.row_length * width, tile.row_length,
                   how);
    }
}

TD_INLINE void scatter_rows(const spread_layout *layout, spread_tile tile, size_t width) {
    size_t step = layout->stride * width;
    for (size_t row = 0; row < tile.rows; row++) {
        char *to = tile.to + layout->offsets[row];
        for (size_t at = 0; at < tile.row_length * width; at += TD_CACHE_LINE) {
            td_will_read(tile.from + row * tile.row_length * width, TD_PREFETCH_DISTANCE + at);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < tile.row_length; i++) {
            memcpy(to + i * step, tile.from + (row * tile.row_length + i) * width, width);
        }
    }
}

TD_INLINE void copy_rows(const spread_layout *layout, spread_tile tile, size_t unit) {
    size_t bytes = tile.row_length * layout->width;
    for (size_t row = 0; row < tile.rows; row++) {
        td_move_run(tile.to + layout->offsets[row], tile.from + row * bytes, bytes, unit);
    }
}

TD_INLINE void place_rows(const spread_layout *layout, spread_tile tile, size_t width) {
    if (tile.row_length == 1) {
        scatter_elements(layout->offsets, tile, width);
    } else if (layout->stride == 2) {
        weave_rows(layout, tile, 2, width);
    } else if (layout->stride == 4 && width <= 2) {
        weave_rows(layout, tile, 4, width);
    } else if (layout->stride == 3 && width <= 2 && TD_SHUFFLES_BYTES) {
        weave_rows(layout, tile, 3, width);
    } else {
        scatter_rows(layout, tile, width);
    }
}

static void write_tile(const spread_layout *layout, const spread_tile *tile) {
    td_fill_run(tile->start, layout->pattern, tile->bytes);
    if (tile->rows > 0 && layout->stride == 1) {
        TD_BY_RUN(tile->row_length * layout->width, copy_rows, layout, *tile);
    } else if (tile->rows > 0) {
        TD_BY_WIDTH(layout->width, place_rows, layout, *tile);
    }
}

const spread_table TD_KERNELS(spread_kernels) = {write_tile};
