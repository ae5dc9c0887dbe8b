#include "ops/reduce/tiling.h"

#define PIECE_ELEMENTS ((size_t)1 << 17)

td_tiling td_tiling_of(td_around shape, size_t elements, size_t slices) {
    size_t length = TD_MAX(shape.length, 1);
    td_around tile = {.outer = 1, .inner = TD_MIN(shape.inner, slices)};
    tile.length = TD_MIN(length, TD_MAX(elements / tile.inner, 1));
    if (tile.length == length && tile.inner == shape.inner) {
        tile.outer = TD_MIN(shape.outer, TD_MIN(slices, elements / length) / tile.inner);
    }
    td_tiling tiling = {
        .shape = shape,
        .tile = tile,
        .bands = td_piece_count(length, tile.length),
        .strips = td_piece_count(shape.inner, tile.inner),
        .grain = td_piece_count(PIECE_ELEMENTS, tile.outer * tile.length * tile.inner),
    };
    tiling.count = td_piece_count(shape.outer, tile.outer) * tiling.bands * tiling.strips;
    return tiling;
}

td_tile td_tile_at(const td_tiling *tiling, size_t index) {
    td_around shape = tiling->shape;
    size_t band = index / tiling->strips % tiling->bands;
    size_t block = index / tiling->strips / tiling->bands * tiling->tile.outer;
    size_t row = band * tiling->tile.length;
    size_t column = index % tiling->strips * tiling->tile.inner;
    return (td_tile){
        .blocks = TD_MIN(tiling->tile.outer, shape.outer - block),
        .rows = TD_MIN(tiling->tile.length, shape.length - row),
        .columns = TD_MIN(tiling->tile.inner, shape.inner - column),
        .stride = shape.inner,
        .first = (block * shape.length + row) * shape.inner + column,
        .first_total = (block * tiling->bands + band) * shape.inner + column,
        .first_slice = block * shape.inner + column,
    };
}
