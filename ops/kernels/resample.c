// A pass along rows transposes a block of them, so one loop over whole vectors serves both passes and any
// number of channels.
#include "ops/kernels/resample.h"

#include <string.h>

#define LANES RESAMPLE_LANES
// A sum's low 16 bits only carry into the rest, which then has this many bits after the point.
#define HIGH_BITS (RESAMPLE_BITS - 16)
#define HIGH_HALF (1 << (HIGH_BITS - 1))
// Shuffles are cheap within each 16 bytes of a vector.
#define CELL 16
// The bytes of each row that are transposed at a time, so that both steps meet them in the first cache.
#define RUN_BYTES 256
#define CACHE_LINE 64

// Calls `function` with a constant as its last argument.
#define WITH_CHANNELS(channels, function, ...)                                                               \
    ((channels) == 1   ? function(__VA_ARGS__, 1)                                                            \
     : (channels) == 2 ? function(__VA_ARGS__, 2)                                                            \
     : (channels) == 3 ? function(__VA_ARGS__, 3)                                                            \
                       : function(__VA_ARGS__, 4))

TD_INLINE uint8_t clamp_to_byte(int32_t value) {
    return (uint8_t)TD_MIN(TD_MAX(value, 0), UINT8_MAX);
}

// The high parts are summed in 16 bits. Either sum may wrap, since their total fits. gcc vectorises the loops
// over the lanes only if it has not unrolled them first.
TD_INLINE void sum_some_lanes(const uint8_t *from, size_t stride, size_t taps, const resample_pair *weights,
                              uint8_t *to, size_t lanes) {
    uint32_t low[LANES] = {0};
    uint16_t high[LANES] = {0};
    for (size_t tap = 0; tap < taps; tap++) {
        int16_t low_weight = weights[tap / 2].low[tap % 2];
        int16_t high_weight = (int16_t)weights[tap / 2].high[tap % 2];
#pragma GCC unroll 1
        for (size_t lane = 0; lane < lanes; lane++) {
            int16_t sample = from[tap * stride + lane];
            low[lane] += (uint32_t)(sample * low_weight);
            high[lane] += (uint16_t)(sample * high_weight);
        }
    }
#pragma GCC unroll 1
    for (size_t lane = 0; lane < lanes; lane++) {
        to[lane] = clamp_to_byte((int16_t)((low[lane] >> 16) + high[lane] + HIGH_HALF) >> HIGH_BITS);
    }
}

#ifdef TD_AVX2
#include <immintrin.h>

typedef __m256i cells;

// The second cell is for the row that is CELL further down.
TD_INLINE cells load_cells(const uint8_t *const *rows, size_t at) {
    return _mm256_loadu2_m128i((const void *)(rows[CELL] + at), (const void *)(rows[0] + at));
}

TD_INLINE void store_cells(uint8_t *const *rows, size_t at, cells value) {
    _mm256_storeu2_m128i((void *)(rows[CELL] + at), (void *)(rows[0] + at), value);
}

#define zip_low _mm256_unpacklo_epi8
#define zip_high _mm256_unpackhi_epi8

TD_INLINE cells repeat_word(const void *word) {
    int32_t value;
    memcpy(&value, word, sizeof value);
    return _mm256_set1_epi32(value);
}

// The sums of half of the lanes. With the intrinsics' own type, gcc copies each one in every round.
typedef struct {
    uint32_t __attribute__((vector_size(32))) left, right;
    uint16_t __attribute__((vector_size(32))) high;
} half_sums;

TD_INLINE void add_pairs(half_sums *sums, cells pairs, const resample_pair *weights) {
    cells low = repeat_word(weights->low), zero = _mm256_setzero_si256();
    sums->left += (__typeof__(sums->left))_mm256_madd_epi16(zip_low(pairs, zero), low);
    sums->right += (__typeof__(sums->right))_mm256_madd_epi16(zip_high(pairs, zero), low);
    sums->high += (__typeof__(sums->high))_mm256_maddubs_epi16(pairs, repeat_word(weights->high));
}

TD_INLINE void add_taps(half_sums *sums, const uint8_t *one, const uint8_t *next,
                        const resample_pair *weights) {
    cells a = _mm256_loadu_si256((const void *)one), b = _mm256_loadu_si256((const void *)next);
    add_pairs(&sums[0], zip_low(a, b), weights);
    add_pairs(&sums[1], zip_high(a, b), weights);
}

TD_INLINE cells round_sums(const half_sums *sums) {
    cells carry = _mm256_packus_epi32((cells)(sums->left >> 16), (cells)(sums->right >> 16));
    return _mm256_srai_epi16(_mm256_add_epi16((cells)(sums->high + HIGH_HALF), carry), HIGH_BITS);
}

TD_INLINE void sum_lanes(const uint8_t *from, size_t stride, size_t taps, const resample_pair *weights,
                         uint8_t *to) {
    half_sums sums[2] = {0};
    for (size_t pair = 0; pair < taps / 2; pair++) {
        add_taps(sums, from + 2 * pair * stride, from + (2 * pair + 1) * stride, &weights[pair]);
    }
    if (taps % 2) {
        add_taps(sums, from + (taps - 1) * stride, from + (taps - 1) * stride, &weights[taps / 2]);
    }
    _mm256_storeu_si256((void *)to, _mm256_packus_epi16(round_sums(&sums[0]), round_sums(&sums[1])));
}
#else
typedef uint8_t cells __attribute__((vector_size(CELL)));

TD_INLINE cells load_cells(const uint8_t *const *rows, size_t at) {
    cells value;
    memcpy(&value, rows[0] + at, sizeof value);
    return value;
}

TD_INLINE void store_cells(uint8_t *const *rows, size_t at, cells value) {
    memcpy(rows[0] + at, &value, sizeof value);
}

#define zip_low(a, b) __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
#define zip_high(a, b)                                                                                       \
    __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)

TD_INLINE void sum_lanes(const uint8_t *from, size_t stride, size_t taps, const resample_pair *weights,
                         uint8_t *to) {
    sum_some_lanes(from, stride, taps, weights, to, CELL);
    sum_some_lanes(from + CELL, stride, taps, weights, to + CELL, CELL);
}
#endif

// Interleaves the bytes of four vectors. Done twice, that transposes 16 by 16 bytes, with few enough rows in
// use at a time that any stride suits the cache.
TD_INLINE void zip_four(cells *lines) {
    cells a = zip_low(lines[0], lines[2]), b = zip_high(lines[0], lines[2]);
    cells c = zip_low(lines[1], lines[3]), d = zip_high(lines[1], lines[3]);
    lines[0] = zip_low(a, c);
    lines[1] = zip_high(a, c);
    lines[2] = zip_low(b, d);
    lines[3] = zip_high(b, d);
}

typedef cells __attribute__((aligned(1), may_alias)) loose_cells;

TD_INLINE void load_four(cells *lines, const uint8_t *lanes, size_t step) {
    for (size_t i = 0; i < 4; i++) {
        lines[i] = *(const loose_cells *)(lanes + i * step * LANES);
    }
}

TD_INLINE void store_four(const cells *lines, uint8_t *lanes, size_t step) {
    for (size_t i = 0; i < 4; i++) {
        *(loose_cells *)(lanes + i * step * LANES) = lines[i];
    }
}

TD_INLINE void zip_in_place(uint8_t *lanes, size_t step) {
    for (size_t lane = 0; lane < LANES; lane += sizeof(cells)) {
        cells lines[4];
        load_four(lines, lanes + lane, step);
        zip_four(lines);
        store_four(lines, lanes + lane, step);
    }
}

// Bytes [begin, end) of each row, a multiple of CELL in number.
static void tiles_to_lanes(const uint8_t *const *restrict rows, size_t begin, size_t end,
                           uint8_t *restrict lanes) {
    for (size_t lane = 0; lane < LANES; lane += sizeof(cells)) {
        for (size_t group = 0; group < 4; group++) {
            for (size_t at = begin; at < end; at += CELL) {
                cells lines[4];
                for (size_t i = 0; i < 4; i++) {
                    lines[i] = load_cells(rows + lane + group + 4 * i, at);
                }
                zip_four(lines);
                store_four(lines, lanes + (at + group) * LANES + lane, 4);
            }
        }
    }
    for (size_t at = begin; at < end; at += 4) {
        zip_in_place(lanes + at * LANES, 1);
    }
}

// The reverse, with `lanes` starting at `begin`. It leaves them shuffled.
static void lanes_to_tiles(uint8_t *const *restrict rows, size_t begin, size_t end, uint8_t *restrict lanes) {
    for (size_t at = 0; at < end - begin; at += CELL) {
        for (size_t group = 0; group < 4; group++) {
            zip_in_place(lanes + (at + group) * LANES, 4);
        }
    }
    for (size_t row = 0; row < LANES * CELL / sizeof(cells); row += 4) {
        for (size_t at = begin; at < end; at += CELL) {
            cells lines[4];
            load_four(lines, lanes + (at - begin + row % CELL) * LANES + row / CELL * CELL, 1);
            zip_four(lines);
            for (size_t i = 0; i < 4; i++) {
                store_cells(rows + row + i, at, lines[i]);
            }
        }
    }
}

// Lanes past the block's last row repeat it, here and in lanes_to_rows.
static void rows_to_lanes(const resample_block *block, size_t offset, size_t size, uint8_t *lanes) {
    const uint8_t *rows[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        rows[lane] = block->from + TD_MIN(lane, block->count - 1) * block->from_stride + offset;
    }
    if (size < CELL) {
        for (size_t i = 0; i < size * LANES; i++) {
            lanes[i] = rows[i % LANES][i / LANES];
        }
        return;
    }
    size_t whole = size - size % CELL;
    for (size_t at = 0; at < whole; at += RUN_BYTES) {
        tiles_to_lanes(rows, at, TD_MIN(at + RUN_BYTES, whole), lanes);
    }
    if (whole < size) {
        tiles_to_lanes(rows, size - CELL, size, lanes);
    }
}

static void lanes_to_rows(const resample_block *block, size_t offset, size_t size, uint8_t *lanes) {
    uint8_t *rows[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        rows[lane] = block->to + TD_MIN(lane, block->count - 1) * block->to_stride + offset;
    }
    if (size < CELL) {
        for (size_t i = 0; i < size * LANES; i++) {
            rows[i % LANES][i / LANES] = lanes[i];
        }
        return;
    }
    size_t whole = size - size % CELL;
    if (whole < size) {
        uint8_t last[CELL * LANES];
        memcpy(last, lanes + (size - CELL) * LANES, sizeof last);
        lanes_to_tiles(rows, size - CELL, size, last);
    }
    for (size_t at = 0; at < whole; at += RUN_BYTES) {
        lanes_to_tiles(rows, at, TD_MIN(at + RUN_BYTES, whole), lanes + at * LANES);
    }
}

static void down(const resample_rows *given, uint8_t *to) {
    resample_rows rows = *given;
    if (rows.size < LANES) {
        sum_some_lanes(rows.pixels, rows.stride, rows.taps, rows.weights, to, rows.size);
        return;
    }
    for (size_t next = 0; next < rows.size; next += LANES) {
        size_t at = TD_MIN(next, rows.size - LANES);
        sum_lanes(rows.pixels + at, rows.stride, rows.taps, rows.weights, to + at);
    }
}

// Hardware cannot foresee a walk along so many rows, so the next block is fetched during this one's sums.
typedef struct {
    uintptr_t row;
    size_t at, size, stride, lines_per_sum;
} read_ahead;

// Each strip fetches its own share of the next block, in the order of its addresses.
static read_ahead plan_reading(const resample_block *block, const resample_table *columns, size_t begin,
                               size_t end) {
    size_t size = resample_reach(columns, 0, columns->count) * block->channels;
    size_t done = columns->first[begin] * block->channels * LANES;
    size_t lines = resample_reach(columns, begin, end) * LANES / CACHE_LINE;
    return (read_ahead){(uintptr_t)block->from + (LANES + done / size) * block->from_stride, done % size,
                        size, block->from_stride,
                        block->is_followed ? td_piece_count(lines, end - begin) : 0};
}

TD_INLINE void read_on(read_ahead *ahead) {
    for (size_t i = 0; i < ahead->lines_per_sum; i++) {
        __builtin_prefetch((const void *)(ahead->row + ahead->at), 0, 2); // NOLINT(performance-no-int-to-ptr)
        ahead->at += CACHE_LINE;
    }
    if (ahead->at >= ahead->size) {
        ahead->row += ahead->stride;
        ahead->at = 0;
    }
}

static void across(const resample_block *block, const resample_table *given, size_t begin, size_t end,
                   uint8_t *scratch) {
    resample_table columns = *given;
    size_t channels = block->channels, pixel_size = channels * LANES, left = columns.first[begin];
    uint8_t *inputs = scratch + (end - begin) * pixel_size;
    read_ahead ahead = plan_reading(block, &columns, begin, end);
    rows_to_lanes(block, left * channels, resample_reach(&columns, begin, end) * channels, inputs);
    for (size_t x = begin; x < end; x++) {
        const uint8_t *from = inputs + (columns.first[x] - left) * pixel_size;
        uint8_t *to = scratch + (x - begin) * pixel_size;
        for (size_t at = 0; at < pixel_size; at += LANES) {
            read_on(&ahead);
            sum_lanes(from + at, pixel_size, columns.taps, resample_weights(&columns, x), to + at);
        }
    }
    lanes_to_rows(block, begin * channels, (end - begin) * channels, scratch);
}

// The channels of one pixel, and what follows them. Negative sums wrap.
typedef uint32_t pixel_sums __attribute__((vector_size(16)));
#define SPARE_SUMS 4

// Calls `function` with the usual numbers of taps as constants.
#define WITH_TAPS(taps, function, ...)                                                                       \
    ((taps) == 4   ? function(__VA_ARGS__, 4)                                                                \
     : (taps) == 8 ? function(__VA_ARGS__, 8)                                                                \
                   : function(__VA_ARGS__, taps))

TD_INLINE void sum_rows(resample_rows rows, uint32_t *restrict sums, size_t taps) {
    size_t done = 0;
#ifdef TD_AVX2
    for (; taps % 2 == 0 && done + CELL <= rows.size; done += CELL) {
        cells left = _mm256_setzero_si256(), right = left;
        for (size_t tap = 0; tap < taps; tap += 2) {
            const uint8_t *at = rows.pixels + tap * rows.stride + done;
            cells one = _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)at));
            cells next = _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)(at + rows.stride)));
            cells weights = repeat_word(rows.weights[tap / 2].low);
            left = _mm256_add_epi32(left, _mm256_madd_epi16(_mm256_unpacklo_epi16(one, next), weights));
            right = _mm256_add_epi32(right, _mm256_madd_epi16(_mm256_unpackhi_epi16(one, next), weights));
        }
        _mm256_storeu_si256((void *)(sums + done), _mm256_permute2x128_si256(left, right, 0x20));
        _mm256_storeu_si256((void *)(sums + done + CELL / 2), _mm256_permute2x128_si256(left, right, 0x31));
    }
#endif
    for (size_t i = done; i < rows.size; i++) {
        int32_t sum = 0;
        for (size_t tap = 0; tap < taps; tap++) {
            sum += rows.pixels[tap * rows.stride + i] * rows.weights[tap / 2].low[tap % 2];
        }
        sums[i] = (uint32_t)sum;
    }
    memset(sums + rows.size, 0, SPARE_SUMS * sizeof *sums);
}

TD_INLINE void sum_columns(resample_table columns, size_t channels, const uint32_t *sums, uint32_t *totals,
                           size_t taps) {
    for (size_t x = 0; x < columns.count; x++) {
        const resample_pair *weights = columns.weights + x * ((taps + 1) / 2);
        const uint32_t *from = sums + columns.first[x] * channels;
        pixel_sums total = {0}, pixel;
        for (size_t tap = 0; tap < taps; tap++) {
            memcpy(&pixel, from + tap * channels, sizeof pixel);
            total += pixel * (uint32_t)weights[tap / 2].low[tap % 2];
        }
        memcpy(totals + x * channels, &total, sizeof total);
    }
}

static void both(const resample_rows *rows, const resample_table *columns, size_t channels, uint32_t *scratch,
                 uint8_t *to) {
    uint32_t *totals = scratch + rows->size + SPARE_SUMS;
    size_t size = columns->count * channels;
    WITH_TAPS(rows->taps, sum_rows, *rows, scratch);
    WITH_TAPS(columns->taps, sum_columns, *columns, channels, scratch, totals);
    for (size_t i = 0; i < size; i++) {
        to[i] = clamp_to_byte((int32_t)(totals[i] + (1 << (RESAMPLE_BITS - 1))) >> RESAMPLE_BITS);
    }
}

// OpenCV's bilinear filter drops 4 bits after the pass along the width, and 16 from each term of the other.
#define FIRST_DROP 4
#define SECOND_DROP 16

#ifdef TD_AVX2
// A cell has 8 bytes of each row from the output's first tap on. The other cell is for the output after next.
TD_INLINE cells load_corners(const resample_rows *rows, const size_t *first, size_t channels) {
    const uint8_t *at[] = {rows->pixels + first[0] * channels, rows->pixels + first[2] * channels};
    int64_t words[4];
    for (size_t i = 0; i < 4; i++) {
        memcpy(&words[i], at[i / 2] + i % 2 * rows->stride, sizeof *words);
    }
    cells low = _mm256_blend_epi32(_mm256_set1_epi64x(words[0]), _mm256_set1_epi64x(words[1]), 0xcc);
    cells high = _mm256_blend_epi32(_mm256_set1_epi64x(words[2]), _mm256_set1_epi64x(words[3]), 0xcc);
    return _mm256_blend_epi32(low, high, 0xf0);
}

// For each of four channels, the byte at `one` and that at `other`, widened to 16 bits.
TD_INLINE cells pair_picker(uint32_t one, uint32_t other) {
    cells channels = _mm256_setr_epi32(0, 0x10001, 0x20002, 0x30003, 0, 0x10001, 0x20002, 0x30003);
    return _mm256_add_epi32(channels, _mm256_set1_epi32((int32_t)(0x80008000 | other << 16 | one)));
}

// The second pass's terms: four channels for one tap, then four for the other.
TD_INLINE cells bilinear_terms(cells corners, cells row_pair, cells column_pair, bool is_transposed,
                               size_t channels) {
    uint32_t first_step = is_transposed ? 8 : (uint32_t)channels;
    uint32_t second_step = is_transposed ? (uint32_t)channels : 8;
    cells first = is_transposed ? row_pair : column_pair, second = is_transposed ? column_pair : row_pair;
    cells near = _mm256_shuffle_epi8(corners, pair_picker(0, first_step));
    cells far = _mm256_shuffle_epi8(corners, pair_picker(second_step, second_step + first_step));
    cells sums = _mm256_packs_epi32(_mm256_srai_epi32(_mm256_madd_epi16(near, first), FIRST_DROP),
                                    _mm256_srai_epi32(_mm256_madd_epi16(far, first), FIRST_DROP));
    return _mm256_mulhi_epi16(sums, _mm256_shufflehi_epi16(_mm256_shufflelo_epi16(second, 0), 0x55));
}

// Makes four outputs at a time for as long as whole words can be read and written, and returns their number.
TD_INLINE size_t bilinear_vectors(resample_rows rows, resample_table columns, bool is_transposed, uint8_t *to,
                                  size_t channels) {
    cells row_pair = repeat_word(rows.weights->low);
    uint64_t kept = (UINT64_C(1) << 8 * channels) - 1;
    cells packer = _mm256_set1_epi64x((int64_t)((0x03020100 & kept) | UINT64_C(0x07060504) << 8 * channels));
    size_t x = 0;
    for (; (x + 2) * channels + 8 <= columns.count * channels &&
           columns.first[x + 3] * channels + 8 <= rows.size;
         x += 4) {
        cells pairs = _mm256_loadu_si256((const void *)(columns.weights + x));
        cells even = bilinear_terms(load_corners(&rows, columns.first + x, channels), row_pair,
                                    _mm256_shuffle_epi32(pairs, 0), is_transposed, channels);
        cells odd = bilinear_terms(load_corners(&rows, columns.first + x + 1, channels), row_pair,
                                   _mm256_shuffle_epi32(pairs, 0xaa), is_transposed, channels);
        cells sums = _mm256_add_epi16(_mm256_unpacklo_epi64(even, odd), _mm256_unpackhi_epi64(even, odd));
        sums = _mm256_srai_epi16(_mm256_add_epi16(sums, _mm256_set1_epi16(2)), 2);
        cells bytes = _mm256_shuffle_epi8(_mm256_packus_epi16(sums, sums), packer);
        _mm_storeu_si64(to + x * channels, _mm256_castsi256_si128(bytes));
        _mm_storeu_si64(to + (x + 2) * channels, _mm256_extracti128_si256(bytes, 1));
    }
    return x;
}
#endif

TD_INLINE void bilinear_pixels(resample_rows rows, resample_table columns, bool is_transposed, uint8_t *to,
                               size_t channels) {
    size_t x = 0;
#ifdef TD_AVX2
    x = bilinear_vectors(rows, columns, is_transposed, to, channels);
#endif
    size_t first_step = is_transposed ? rows.stride : channels;
    size_t second_step = is_transposed ? channels : rows.stride;
    for (resample_pair row_pair = *rows.weights; x < columns.count; x++) {
        resample_pair first = is_transposed ? row_pair : columns.weights[x];
        resample_pair second = is_transposed ? columns.weights[x] : row_pair;
        const uint8_t *corner = rows.pixels + columns.first[x] * channels;
        for (size_t channel = 0; channel < channels; channel++) {
            int total = 2;
            for (size_t tap = 0; tap < 2; tap++) {
                const uint8_t *at = corner + channel + tap * second_step;
                int sum = at[0] * first.low[0] + at[first_step] * first.low[1];
                total += (sum >> FIRST_DROP) * second.low[tap] >> SECOND_DROP;
            }
            to[x * channels + channel] = (uint8_t)(total >> 2);
        }
    }
}

static void bilinear(const resample_rows *rows, const resample_table *columns, size_t channels,
                     bool is_transposed, uint8_t *to) {
    if (is_transposed) {
        WITH_CHANNELS(channels, bilinear_pixels, *rows, *columns, true, to);
    } else {
        WITH_CHANNELS(channels, bilinear_pixels, *rows, *columns, false, to);
    }
}

TD_INLINE void pick_pixels(const uint8_t *row, const size_t *first, size_t count, uint8_t *to,
                           size_t channels) {
    for (size_t x = 0; x < count; x++) {
        memcpy(to + x * channels, row + first[x] * channels, channels);
    }
}

static void pick(const uint8_t *row, const resample_table *columns, size_t channels, uint8_t *to) {
    WITH_CHANNELS(channels, pick_pixels, row, columns->first, columns->count, to);
}

TD_INLINE void spread_pixels(const uint8_t *row, size_t count, uint8_t *to, ptrdiff_t step, size_t channels) {
    for (size_t x = 0; x < count; x++) {
        memcpy(to + (ptrdiff_t)x * step, row + x * channels, channels);
    }
}

static void spread(const uint8_t *row, size_t count, size_t channels, uint8_t *to, ptrdiff_t step) {
    WITH_CHANNELS(channels, spread_pixels, row, count, to, step);
}

const resample_kernel_table TD_KERNELS(resample_kernels) = {down, across, both, bilinear, pick, spread};
