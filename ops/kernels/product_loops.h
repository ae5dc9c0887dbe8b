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

// The same for the first `count` lanes of a vector or a cell.
#define ADD_LANES(y, sums, count, run)                                                                       \
    do {                                                                                                     \
        __typeof__(sums) total = (sums);                                                                     \
        if ((count) * sizeof(ELEMENT) < sizeof total) {                                                      \
            __typeof__(sums) spilled = total;                                                                \
            TYPED(add_run)(y, (const ELEMENT *)&spilled, count, run);                                        \
            break;                                                                                           \
        }                                                                                                    \
        if ((run).first) {                                                                                   \
            total += *(__typeof__(sums) *)(y);                                                               \
        }                                                                                                    \
        QUIETEN(total);                                                                                      \
        *(__typeof__(sums) *)(y) = total;                                                                    \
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

TD_INLINE void TYPED(tile)(ELEMENT *y, size_t y_stride, const ELEMENT *a, const ELEMENT *panel, size_t height,
                           size_t width, depth_run run) {
    VECTOR left[TILE_ROWS], right[TILE_ROWS];
    UNROLLED for (size_t row = 0; row < height; row++) {
        left[row] = right[row] = (VECTOR){0};
        __builtin_prefetch(y + row * y_stride);
        __builtin_prefetch(y + row * y_stride + width - 1);
    }
    for (size_t k = 0; k < run.length; k++, panel += TILE_COLUMNS) {
        VECTOR b_left = *(const VECTOR *)panel, b_right = *(const VECTOR *)(panel + LANES);
        UNROLLED for (size_t row = 0; row < height; row++) {
            TYPED(add_term)(&left[row], a[row * PRODUCT_RUN + k], &b_left);
            TYPED(add_term)(&right[row], a[row * PRODUCT_RUN + k], &b_right);
        }
    }
    VECTOR sums[TILE_ROWS][2];
    UNROLLED for (size_t row = 0; row < height; row++) {
        sums[row][0] = left[row];
        sums[row][1] = right[row];
    }
    _Pragma("GCC unroll 1") for (size_t row = 0; row < height; row++) {
        for (size_t column = 0; column < width; column += LANES) {
            ADD_LANES(y + row * y_stride + column, sums[row][column / LANES], width - column, run);
        }
    }
}

// Multiplies packed rows of a, as many as tile_height gives, by all the panels.
static void TYPED(tiles)(ELEMENT *y, size_t y_stride, const ELEMENT *a, const ELEMENT *panels, size_t height,
                         size_t columns, depth_run run) {
    for (size_t column = 0; column < columns; column += TILE_COLUMNS) {
        const ELEMENT *panel = panels + column * run.length;
        size_t width = TD_MIN(TILE_COLUMNS, columns - column);
        if (height == 1) {
            TYPED(tile)(y + column, y_stride, a, panel, 1, width, run);
        } else if (height == 2) {
            TYPED(tile)(y + column, y_stride, a, panel, 2, width, run);
        } else if (TILE_ROWS > 4 && height == 4) {
            TYPED(tile)(y + column, y_stride, a, panel, 4, width, run);
        } else {
            TYPED(tile)(y + column, y_stride, a, panel, TILE_ROWS, width, run);
        }
    }
}

static void TYPED(packed)(const dense_product *product) {
    enum { BLOCK_COLUMNS = PRODUCT_PACKED_BYTES / sizeof(ELEMENT) };
    _Alignas(LINE_BYTES) ELEMENT panels[PRODUCT_RUN * BLOCK_COLUMNS], a[TILE_ROWS * PRODUCT_RUN];
    for (size_t column = 0; column < product->columns; column += BLOCK_COLUMNS) {
        size_t width = TD_MIN(BLOCK_COLUMNS, product->columns - column);
        for (depth_run run = first_run(product); run.length; run = next_run(product, run)) {
            TYPED(pack_b)(panels, product->b, column, width, run);
            for (size_t row = 0, height; row < product->rows; row += height) {
                height = tile_height(product->rows - row);
                TYPED(pack_a)(a, product->a, row, height, run);
                TYPED(tiles)
                (TYPED(y_at)(product, row, column), product->y_stride, a, panels, height, width, run);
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
        ADD_LANES(TYPED(y_at)(product, first_row + row, column), sums[row], width, run);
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
    uintptr_t ahead = (uintptr_t)b + (2 * stride + run.first) * VECTOR_BYTES - run.first * sizeof *b;
    VECTOR sum = {0};
    for (; k + CELL_LANES <= run.length; k += CELL_LANES) {
        for (size_t line = 0; line < LANES * CELL_BYTES; line += LINE_BYTES) {
            prefetch(ahead + k * VECTOR_BYTES + line);
        }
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
    ADD_LANES(TYPED(y_at)(product, row, column), sum, LANES, run);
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
