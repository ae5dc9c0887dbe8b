#include "ops/index/nonzero.h"

#include "ops/kernels/mask.h"
#include "ops/kernels/move.h"

// In elements: a whole number of batches.
#define PIECE ((size_t)1 << 17)

typedef struct {
    const mask_table *kernels;
    const td_tensor *x;
    td_nonzero *found;
} search;

static void compare_piece(void *argument, size_t begin, size_t end) {
    const search *work = argument;
    size_t width = td_dtype_size(work->x->dtype);
    uint64_t significant = UINT64_MAX >> (64 - 8 * width) >> td_dtype_in(work->x->dtype, TD_FLOATS);
    work->found->before[begin / PIECE + 1] =
        work->kernels->compare((const char *)work->x->data + begin * width, end - begin, width, significant,
                               work->found->words + begin / 64);
}

bool td_nonzero_find(td_context *context, const td_tensor *x, td_nonzero *found) {
    size_t pieces = td_piece_count(x->count, PIECE);
    size_t words = td_piece_count(x->count, 64);
    *found = (td_nonzero){.size = x->count, .words = td_allocate(context, words, sizeof(uint64_t))};
    found->before = found->words ? td_allocate(context, pieces + 1, sizeof(size_t)) : NULL;
    search work = {mask_kernels(context), x, found};
    if (!found->before || !td_parallel(context, x->count, PIECE, compare_piece, &work)) {
        return false;
    }
    found->before[0] = 0;
    for (size_t piece = 0; piece < pieces; piece++) {
        found->before[piece + 1] += found->before[piece];
    }
    found->count = found->before[pieces];
    return true;
}

static mask_span span_of(const td_nonzero *found, size_t begin, size_t end) {
    const size_t *before = found->before + begin / PIECE;
    return (mask_span){found->words + begin / 64, td_piece_count(end - begin, 64), begin,
                       before[1] - before[0]};
}

// The entries for indices 1 and up of an axis are those before them, plus one on that axis.
static void fill_table(mask_decoder *decoder, const int64_t *shape) {
    uint64_t *table = decoder->table;
    size_t filled = decoder->entry_bytes / sizeof *table;
    memset(table, 0, decoder->entry_bytes);
    for (int axis = decoder->unravel.rank - 1; axis >= decoder->cut; axis--) {
        size_t size = axis == decoder->cut ? decoder->span : (size_t)shape[axis];
        size_t byte = (size_t)axis * decoder->width;
        size_t lanes = decoder->entry_bytes / sizeof *table;
        for (size_t done = 1; done < size; done *= 2) {
            size_t added = TD_MIN(done, size - done) * filled;
            uint64_t *next = memcpy(table + done * filled, table, added * sizeof *table);
            for (size_t at = byte / 8; at < added; at += lanes) {
                next[at] += (uint64_t)done << (byte % 8 * 8);
            }
        }
        filled *= size;
    }
}

static void prepare_decoder(mask_decoder *decoder, const td_tensor *x, size_t width, size_t count) {
    td_unravel_prepare(&decoder->unravel, x->rank, x->shape);
    decoder->width = width;
    size_t row_bytes = (size_t)x->rank * width;
    // The table must fit, and be used more often than it has entries.
    if (row_bytes > MASK_MAX_ENTRY_BYTES || count < 256) {
        decoder->entry_bytes = 0;
        return;
    }
    for (decoder->entry_bytes = 8; decoder->entry_bytes < row_bytes;) {
        decoder->entry_bytes *= 2;
    }
    size_t entries = TD_MIN(MASK_TABLE_BYTES / decoder->entry_bytes, count / 2);
    size_t slice = 1;
    for (decoder->cut = x->rank - 1; decoder->cut > 0 && slice * (size_t)x->shape[decoder->cut] <= entries;) {
        slice *= (size_t)x->shape[decoder->cut--];
    }
    decoder->slice = td_divisor_of(slice);
    decoder->span = TD_MIN(entries / slice, (size_t)x->shape[decoder->cut]);
    fill_table(decoder, x->shape);
}

typedef struct {
    mask_decoder decoder;
    const mask_table *kernels;
    const td_nonzero *found;
    char *rows;
} decoding;

static void decode_piece(void *argument, size_t begin, size_t end) {
    const decoding *work = argument;
    size_t row_bytes = (size_t)work->decoder.unravel.rank * work->decoder.width;
    work->kernels->coordinates(&work->decoder, span_of(work->found, begin, end),
                               work->rows + work->found->before[begin / PIECE] * row_bytes);
}

bool td_nonzero_coordinates(td_context *context, const td_nonzero *found, const td_tensor *x, td_dtype dtype,
                            td_tensor *indices) {
    if (!td_tensor_new(context, dtype, 2, (const int64_t[]){(int64_t)found->count, x->rank}, indices)) {
        return false;
    }
    if (indices->count == 0) {
        return true;
    }
    // No initialiser, which would clear the whole table for the smallest tensor.
    decoding work;
    work.kernels = mask_kernels(context);
    work.found = found;
    work.rows = indices->data;
    prepare_decoder(&work.decoder, x, td_dtype_size(dtype), found->count);
    return td_parallel(context, found->size, PIECE, decode_piece, &work);
}

typedef struct {
    const mask_table *kernels;
    const td_nonzero *found;
    td_nonzero_fn *visit;
    void *argument;
} visiting;

static void visit_piece(void *argument, size_t begin, size_t end) {
    const visiting *work = argument;
    mask_span span = span_of(work->found, begin, end);
    uint16_t positions[MASK_BATCH_ROOM];
    td_nonzero_batch batch = {.done = work->found->before[begin / PIECE], .positions = positions};
    for (size_t word = 0; word < span.word_count; word += MASK_BATCH_WORDS) {
        size_t words = TD_MIN(MASK_BATCH_WORDS, span.word_count - word);
        batch.first = begin + word * 64;
        batch.count = work->kernels->positions(span.words + word, words, mask_is_sparse(span), positions);
        if (batch.count > 0) {
            work->visit(work->argument, &batch);
        }
        batch.done += batch.count;
    }
}

bool td_nonzero_visit(td_context *context, const td_nonzero *found, td_nonzero_fn *visit, void *argument) {
    visiting work = {mask_kernels(context), found, visit, argument};
    return td_parallel(context, found->size, PIECE, visit_piece, &work);
}

typedef struct {
    char *to;
    const char *from;
    size_t width;
} selection;

TD_INLINE void select_width(selection work, td_nonzero_batch batch, size_t width) {
    for (size_t i = 0; i < batch.count; i++) {
        memcpy(work.to + (batch.done + i) * width, work.from + (batch.first + batch.positions[i]) * width,
               width);
    }
}

static void select_batch(void *argument, const td_nonzero_batch *batch) {
    const selection *work = argument;
    TD_BY_WIDTH(work->width, select_width, *work, *batch);
}

bool td_nonzero_select(td_context *context, const td_nonzero *found, const void *from, size_t width,
                       void *to) {
    selection work = {to, from, width};
    return td_nonzero_visit(context, found, select_batch, &work);
}
