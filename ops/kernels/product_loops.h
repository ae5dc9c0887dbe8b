// The methods of product.h for one ELEMENT type. product.c includes this once for each, and TYPED keeps their
// names apart. Vectors go by pointer, as their calling convention depends on the instruction set.

// Both may stand wherever an element may.
typedef ELEMENT TYPED(vector) __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(ELEMENT)), may_alias));
typedef ELEMENT TYPED(cell) __attribute__((vector_size(CELL_BYTES), aligned(sizeof(ELEMENT)), may_alias));
#define VECTOR TYPED(vector)
#define CELL TYPED(cell)

TD_INLINE const ELEMENT *TYPED(at)(strided_matrix matrix, size_t row, size_t column) {
    return (const ELEMENT *)matrix.data + row * matrix.row_stride + column * matrix.column_stride;
}

TD_INLINE ELEMENT *TYPED(y_at)(const dense_product *product, size_t row, size_t column) {
    return (ELEMENT *)product->y + row * product->y_stride + column;
}

TD_INLINE void TYPED(add_term)(VECTOR *sum, ELEMENT a, const VECTOR *b) {
#ifdef MULTIPLY_ADD_VECTORS
    // Subtracting zero spreads `a` over the lanes, and unlike adding it keeps -0.0.
    *sum = MULTIPLY_ADD_VECTORS(a - (VECTOR){0}, *b, *sum);
#else
    for (size_t lane = 0; lane < LANES; lane++) {
        (*sum)[lane] = MULTIPLY_ADD(a, (*b)[lane], (*sum)[lane]);
    }
#endif
}

// Adds the sums of a run to y, which the first run finds uninitialised.
TD_INLINE void TYPED(add_run)(ELEMENT *restrict y, const ELEMENT *restrict sums, size_t count,
                              depth_run run) {
    for (size_t i = 0; i < count; i++) {
        ELEMENT total = run.first ? y[i] + sums[i] : sums[i];
#ifdef NOT_A_NUMBER
        total = isnan(total) ? NOT_A_NUMBER : total;
#endif
        y[i] = total;
    }
}

static void TYPED(add_runs)(void *y, const void *sums, size_t count, size_t runs, size_t stride) {
    for (size_t run = 0; run < runs; run++) {
        TYPED(add_run)
        (y, (const ELEMENT *)sums + run * stride, count, (depth_run){.first = run * PRODUCT_RUN});
    }
}

// As add_run, for all the lanes of a VECTOR or a CELL, which stay in a register.
#define ADD_LANES(type, y, sums, run)                                                                        \
    do {                                                                                                     \
        type total = (sums);                                                                                 \
        if ((run).first) {                                                                                   \
            total += *(type *)(y);                                                                           \
        }                                                                                                    \
        QUIETEN(total);                                                                                      \
        *(type *)(y) = total;                                                                                \
    } while (0)

#ifdef NOT_A_NUMBER
#define QUIETEN(lanes)                                                                                       \
    __typeof__((lanes) != 0) is_nan = (lanes) != (lanes);                                                    \
    __typeof__(lanes) quiet = (ELEMENT)NOT_A_NUMBER - (__typeof__(lanes)){0};                                \
    (lanes) =                                                                                                \
        (__typeof__(lanes))(((__typeof__(is_nan))(lanes) & ~is_nan) | ((__typeof__(is_nan))quiet & is_nan))
#else
#define QUIETEN(lanes)
#endif

// Packed

// Makes `panel` [length, TILE_COLUMNS] from `width` contiguous columns that stand `stride` apart.
static void TYPED(pack_columns)(ELEMENT *restrict panel, const ELEMENT *restrict b, size_t stride,
                                size_t width, size_t length) {
    size_t whole_columns = width - width % LANES, whole_length = length - length % CELL_LANES;
    for (size_t column = 0; column < whole_columns; column += LANES) {
        for (size_t k = 0; k < whole_length; k += CELL_LANES) {
            words rows[4];
            prefetch_columns(b + column * stride + k, stride * sizeof *b, LANES, k / CELL_LANES);
            load_transposed(rows, b + column * stride + k, stride * sizeof *b, sizeof *b);
            for (size_t i = 0; i < CELL_LANES; i++) {
                *(VECTOR *)(panel + (k + i) * TILE_COLUMNS + column) = (VECTOR)rows[i];
            }
        }
    }
    for (size_t column = 0; column < width; column++) {
        for (size_t k = column < whole_columns ? whole_length : 0; k < length; k++) {
            panel[k * TILE_COLUMNS + column] = b[column * stride + k];
        }
    }
}

// Makes the panels for `width` columns from contiguous rows that stand `stride` apart.
static void TYPED(pack_rows)(ELEMENT *restrict panels, const ELEMENT *restrict b, size_t stride, size_t width,
                             size_t length) {
    size_t whole = width - width % TILE_COLUMNS;
    for (size_t k = 0; k < length; k++) {
        const ELEMENT *row = b + k * stride;
        for (size_t column = 0; column < whole; column += TILE_COLUMNS) {
            prefetch((uintptr_t)(row + column) + 8 * stride * sizeof *b);
            ELEMENT *to = panels + column * length + k * TILE_COLUMNS;
            *(VECTOR *)to = *(const VECTOR *)(row + column);
            *(VECTOR *)(to + LANES) = *(const VECTOR *)(row + column + LANES);
        }
        if (whole < width) {
            memcpy(panels + whole * length + k * TILE_COLUMNS, row + whole, (width - whole) * sizeof *b);
        }
    }
}

// A run of `width` columns of b becomes panels of [run.length, TILE_COLUMNS], the last padded with zeros.
static void TYPED(pack_b)(ELEMENT *panels, strided_matrix b, size_t first_column, size_t width,
                          depth_run run) {
    if (width % TILE_COLUMNS) {
        memset(panels + (width - width % TILE_COLUMNS) * run.length, 0, run.length * 2 * VECTOR_BYTES);
    }
    if (b.column_stride == 1) {
        TYPED(pack_rows)(panels, TYPED(at)(b, run.first, first_column), b.row_stride, width, run.length);
        return;
    }
    for (size_t column = 0; column < width; column += TILE_COLUMNS) {
        TYPED(pack_columns)
        (panels + column * run.length, TYPED(at)(b, run.first, first_column + column), b.column_stride,
         TD_MIN(TILE_COLUMNS, width - column), run.length);
    }
}

// A run of some rows of a becomes [height, PRODUCT_RUN], which spreads them over the cache's sets.
static void TYPED(pack_a)(ELEMENT *restrict to, strided_matrix a, size_t first_row, size_t height,
                          depth_run run) {
    for (size_t row = 0; row < height; row++, to += PRODUCT_RUN) {
        const ELEMENT *from = TYPED(at)(a, first_row + row, run.first);
        if (a.column_stride == 1) {
            memcpy(to, from, run.length * sizeof *to);
            continue;
        }
        for (size_t k = 0; k < run.length; k++) {
            to[k] = from[k * a.column_stride];
        }
    }
}

// Adds the first `width` columns of a tile to y.
__attribute__((noinline)) static void TYPED(add_edge)(ELEMENT *y, size_t y_stride, const ELEMENT *tile,
                                                      size_t height, size_t width, depth_run run) {
    for (size_t row = 0; row < height; row++) {
        TYPED(add_run)(y + row * y_stride, tile + row * TILE_COLUMNS, width, run);
    }
}

// What the tiles of some rows share.
typedef struct {
    const ELEMENT *a, *panels;
    ELEMENT *y;
    size_t y_stride, columns;
    depth_run run;
    next_block next;
} TYPED(strip);

TD_INLINE void TYPED(store_tile)(const TYPED(strip) * strip, size_t column, size_t height,
                                 VECTOR (*sums)[2]) {
    ELEMENT *y = strip->y + column;
    size_t stride = strip->y_stride, width = strip->columns - column;
    depth_run run = strip->run;
    if (width >= TILE_COLUMNS) {
        UNROLLED for (size_t row = 0; row < height; row++) {
            ADD_LANES(VECTOR, y + row * stride, sums[row][0], run);
            ADD_LANES(VECTOR, y + row * stride + LANES, sums[row][1], run);
        }
        return;
    }
    // Only this copy is indexed by a variable, so the sums can live in registers.
    VECTOR edge[TILE_ROWS][2];
    UNROLLED for (size_t row = 0; row < height; row++) {
        edge[row][0] = sums[row][0];
        edge[row][1] = sums[row][1];
    }
    TYPED(add_edge)(y, stride, (const ELEMENT *)edge, height, width, run);
}

TD_INLINE void TYPED(tile)(TYPED(strip) * strip, size_t column, size_t height) {
    VECTOR sums[TILE_ROWS][2];
    UNROLLED for (size_t row = 0; row < height; row++) {
        sums[row][0] = sums[row][1] = (VECTOR){0};
        uintptr_t y = (uintptr_t)(strip->y + row * strip->y_stride + column);
        prefetch(y);
        prefetch(y + 2 * VECTOR_BYTES - 1);
    }
    const ELEMENT *a = strip->a, *panel = strip->panels + column * strip->run.length;
    for (size_t k = 0; k < strip->run.length;) {
        prefetch_stretch(&strip->next);
        size_t end = TD_MIN(k + TERMS_PER_STRETCH, strip->run.length);
        for (; k < end; k++, panel += TILE_COLUMNS) {
            VECTOR left = *(const VECTOR *)panel, right = *(const VECTOR *)(panel + LANES);
            UNROLLED for (size_t row = 0; row < height; row++) {
                TYPED(add_term)(&sums[row][0], a[row * PRODUCT_RUN + k], &left);
                TYPED(add_term)(&sums[row][1], a[row * PRODUCT_RUN + k], &right);
            }
        }
    }
    TYPED(store_tile)(strip, column, height, sums);
}

// `height` comes from tile_height. Inlining this would leave the tile short of registers.
__attribute__((noinline)) static void TYPED(multiply_strip)(TYPED(strip) * strip, size_t height) {
    for (size_t column = 0; column < strip->columns; column += TILE_COLUMNS) {
        if (height == 1) {
            TYPED(tile)(strip, column, 1);
        } else if (height == 2) {
            TYPED(tile)(strip, column, 2);
        } else if (height == 4) {
            TYPED(tile)(strip, column, 4);
        } else {
            TYPED(tile)(strip, column, TILE_ROWS);
        }
    }
}

// After the last run comes the first of the next columns, which a piece usually goes on to.
static next_block TYPED(block_after)(const dense_product *product, size_t column, depth_run run) {
    depth_run next = next_run(product, run);
    if (next.length == 0) {
        next = first_run(product);
        column += BLOCK_COLUMNS;
    }
    strided_matrix b = product->b;
    uintptr_t start =
        (uintptr_t)b.data + (next.first * b.row_stride + column * b.column_stride) * sizeof(ELEMENT);
    if (b.column_stride == 1) {
        return (next_block){start, b.row_stride * sizeof(ELEMENT), 1, 0, next.length};
    }
    return (next_block){start, b.column_stride * sizeof(ELEMENT), td_piece_count(next.length, BLOCK_COLUMNS),
                        0, BLOCK_COLUMNS};
}

static void TYPED(packed)(const dense_product *product) {
    _Alignas(LINE_BYTES) ELEMENT panels[PRODUCT_RUN * BLOCK_COLUMNS], a[TILE_ROWS * PRODUCT_RUN];
    TYPED(strip) strip = {.a = a, .panels = panels, .y_stride = product->y_stride};
    for (size_t column = 0; column < product->columns; column += BLOCK_COLUMNS) {
        strip.columns = TD_MIN(BLOCK_COLUMNS, product->columns - column);
        for (strip.run = first_run(product); strip.run.length; strip.run = next_run(product, strip.run)) {
            TYPED(pack_b)(panels, product->b, column, strip.columns, strip.run);
            strip.next = TYPED(block_after)(product, column, strip.run);
            for (size_t row = 0, height; row < product->rows; row += height) {
                height = tile_height(product->rows - row);
                TYPED(pack_a)(a, product->a, row, height, strip.run);
                strip.y = TYPED(y_at)(product, row, column);
                TYPED(multiply_strip)(&strip, height);
            }
        }
    }
}

// Direct

// Up to a cell of columns in `height` rows. Without `is_contiguous`, spare lanes repeat the last column.
TD_INLINE void TYPED(direct_cells)(const dense_product *product, size_t first_row, size_t height,
                                   size_t column, bool is_contiguous, depth_run run) {
    size_t width = is_contiguous ? CELL_LANES : TD_MIN(CELL_LANES, product->columns - column);
    CELL sums[4] = {0};
    for (size_t k = run.first; k < run.first + run.length; k++) {
        const ELEMENT *from = TYPED(at)(product->b, k, column);
        CELL b = {0};
        UNROLLED for (size_t lane = 0; lane < CELL_LANES; lane++) {
            b[lane] = from[is_contiguous ? lane : TD_MIN(lane, width - 1) * product->b.column_stride];
        }
        UNROLLED for (size_t row = 0; row < height; row++) {
            ELEMENT a = *TYPED(at)(product->a, first_row + row, k);
            CELL sum = sums[row];
            UNROLLED for (size_t lane = 0; lane < CELL_LANES; lane++) {
                sum[lane] = MULTIPLY_ADD(a, b[lane], sums[row][lane]);
            }
            sums[row] = sum;
        }
    }
    UNROLLED for (size_t row = 0; row < height; row++) {
        ELEMENT *y = TYPED(y_at)(product, first_row + row, column);
        if (width == CELL_LANES) {
            ADD_LANES(CELL, y, sums[row], run);
        } else {
            CELL edge = sums[row];
            TYPED(add_run)(y, (const ELEMENT *)&edge, width, run);
        }
    }
}

TD_INLINE void TYPED(direct_rows)(const dense_product *product, size_t row, size_t height, depth_run run) {
    size_t column = 0;
    for (; product->b.column_stride == 1 && column + CELL_LANES <= product->columns; column += CELL_LANES) {
        TYPED(direct_cells)(product, row, height, column, true, run);
    }
    for (; column < product->columns; column += CELL_LANES) {
        TYPED(direct_cells)(product, row, height, column, false, run);
    }
}

static void TYPED(direct)(const dense_product *product) {
    for (depth_run run = first_run(product); run.length; run = next_run(product, run)) {
        size_t row = 0;
        for (; row + 4 <= product->rows; row += 4) {
            TYPED(direct_rows)(product, row, 4, run);
        }
        for (; row < product->rows; row++) {
            TYPED(direct_rows)(product, row, 1, run);
        }
    }
}

// Leaves the columns from `first` on, which do not fill a vector, to the direct method.
static void TYPED(finish_directly)(const dense_product *product, size_t first) {
    if (first < product->columns) {
        dense_product rest = *product;
        rest.columns -= first;
        rest.b.data = TYPED(at)(product->b, 0, first);
        rest.y = TYPED(y_at)(product, 0, first);
        TYPED(direct)(&rest);
    }
}

// Streamed

// Adds `count` rows of b from row `k` on, each times its factor in a's `row`, to `width` sums.
TD_INLINE void TYPED(add_rows)(ELEMENT *restrict sums, const dense_product *product, size_t row, size_t k,
                               size_t count, size_t first_column, size_t width) {
    ELEMENT factors[8];
    for (size_t i = 0; i < count; i++) {
        factors[i] = *TYPED(at)(product->a, row, k + i);
    }
    const ELEMENT *b = TYPED(at)(product->b, k, first_column);
    size_t stride = product->b.row_stride;
    for (size_t column = 0; column < width; column += LANES) {
        VECTOR sum = *(VECTOR *)(sums + column);
        UNROLLED for (size_t i = 0; i < count; i++) {
            TYPED(add_term)(&sum, factors[i], (const VECTOR *)(b + i * stride + column));
        }
        *(VECTOR *)(sums + column) = sum;
    }
}

static void TYPED(stream_run)(const dense_product *product, size_t column, size_t width, depth_run run) {
    _Alignas(LINE_BYTES) ELEMENT sums[PRODUCT_STREAMED_ROWS * PRODUCT_STREAMED_BYTES / sizeof(ELEMENT)];
    memset(sums, 0, product->rows * width * sizeof *sums);
    for (size_t k = run.first, end = k + run.length, count; k < end; k += count) {
        count = end - k >= 8 ? 8 : 1;
        for (size_t row = 0; row < product->rows; row++) {
            if (count == 8) {
                TYPED(add_rows)(sums + row * width, product, row, k, 8, column, width);
            } else {
                TYPED(add_rows)(sums + row * width, product, row, k, 1, column, width);
            }
        }
    }
    for (size_t row = 0; row < product->rows; row++) {
        TYPED(add_run)(TYPED(y_at)(product, row, column), sums + row * width, width, run);
    }
}

static void TYPED(streamed)(const dense_product *product) {
    size_t whole = product->columns - product->columns % LANES,
           most = PRODUCT_STREAMED_BYTES / sizeof(ELEMENT);
    for (size_t column = 0; column < whole; column += most) {
        for (depth_run run = first_run(product); run.length; run = next_run(product, run)) {
            TYPED(stream_run)(product, column, TD_MIN(most, whole - column), run);
        }
    }
    TYPED(finish_directly)(product, whole);
}

// Dotted

// A vector of columns, transposed in registers so that each lane adds its terms in order.
static void TYPED(dot_run)(const dense_product *product, size_t row, size_t column, depth_run run) {
    const ELEMENT *a = TYPED(at)(product->a, row, run.first), *b = TYPED(at)(product->b, run.first, column);
    size_t a_stride = product->a.column_stride, stride = product->b.column_stride, k = 0;
    VECTOR sum = {0};
    for (; k + CELL_LANES <= run.length; k += CELL_LANES) {
        prefetch_columns(b + k, stride * sizeof *b, LANES, k / CELL_LANES);
        words rows[4];
        load_transposed(rows, b + k, stride * sizeof *b, sizeof *b);
        UNROLLED for (size_t i = 0; i < CELL_LANES; i++) {
            TYPED(add_term)(&sum, a[(k + i) * a_stride], (const VECTOR *)&rows[i]);
        }
    }
    for (; k < run.length; k++) {
        VECTOR last = {0};
        for (size_t lane = 0; lane < LANES; lane++) {
            last[lane] = b[lane * stride + k];
        }
        TYPED(add_term)(&sum, a[k * a_stride], &last);
    }
    ADD_LANES(VECTOR, TYPED(y_at)(product, row, column), sum, run);
}

static void TYPED(dotted)(const dense_product *product) {
    size_t whole = product->columns - product->columns % LANES;
    for (size_t column = 0; column < whole; column += LANES) {
        for (depth_run run = first_run(product); run.length; run = next_run(product, run)) {
            for (size_t row = 0; row < product->rows; row++) {
                TYPED(dot_run)(product, row, column, run);
            }
        }
    }
    TYPED(finish_directly)(product, whole);
}

#undef ADD_LANES
#undef CELL
#undef ELEMENT
#undef MULTIPLY_ADD
#undef MULTIPLY_ADD_VECTORS
#undef NOT_A_NUMBER
#undef QUIETEN
#undef TYPED
#undef VECTOR
