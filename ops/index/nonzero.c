#include "ops/index/nonzero.h"

#include "ops/kernels/coordinates.h"
#include "ops/kernels/move.h"

// The elements in a piece, which is a whole number of batches.
#define PIECE ((size_t)1 << 17)

typedef struct {
    const mask_table *kernels;
    const td_tensor *x;
    td_nonzero *found;
} mask_search;

static void compare_piece(void *argument, size_t begin, size_t end) {
    const mask_search *search = argument;
    size_t width = td_dtype_size(search->x->dtype);
    uint64_t significant = UINT64_MAX >> (64 - 8 * width) >> td_dtype_in(search->x->dtype, TD_FLOATS);
    search->found->before[begin / PIECE + 1] =
        search->kernels->compare((const char *)search->x->data + begin * width, end - begin, width,
                                 significant, search->found->words + begin / 64);
}

bool td_nonzero_find(td_context *context, const td_tensor *x, td_nonzero *found) {
    size_t pieces = td_piece_count(x->count, PIECE);
    size_t words = td_piece_count(x->count, 64);
    uint64_t *memory = td_allocate(context, words + pieces + 1, sizeof(uint64_t));
    if (!memory) {
        return false;
    }
    *found = (td_nonzero){.size = x->count, .words = memory, .before = memory + words};
    mask_search search = {mask_kernels(context), x, found};
    if (!td_parallel(context, x->count, PIECE, compare_piece, &search)) {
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
    const uint64_t *before = found->before + begin / PIECE;
    return (mask_span){found->words + begin / 64, td_piece_count(end - begin, 64), begin,
                       before[1] - before[0]};
}

typedef struct {
    const mask_table *kernels;
    const td_nonzero *found;
    td_nonzero_fn *visit;
    void *argument;
} mask_walk;

// `done` counts the set bits before the span.
static void visit_span(const mask_walk *walk, mask_span span, size_t done) {
    uint16_t positions[MASK_BATCH_ROOM];
    td_nonzero_batch batch = {.done = done, .positions = positions};
    for (size_t word = 0; batch.done < done + span.set_bits; word += MASK_BATCH_WORDS) {
        size_t words = TD_MIN(MASK_BATCH_WORDS, span.word_count - word);
        batch.first = span.first + word * 64;
        batch.count = walk->kernels->positions(span.words + word, words, mask_is_sparse(span), positions);
        if (batch.count > 0) {
            walk->visit(walk->argument, &batch);
        }
        batch.done += batch.count;
    }
}

static void visit_piece(void *argument, size_t begin, size_t end) {
    const mask_walk *walk = argument;
    visit_span(walk, span_of(walk->found, begin, end), walk->found->before[begin / PIECE]);
}

bool td_nonzero_visit(td_context *context, const td_nonzero *found, td_nonzero_fn *visit, void *argument) {
    mask_walk walk = {mask_kernels(context), found, visit, argument};
    return td_parallel(context, found->size, PIECE, visit_piece, &walk);
}

// Each axis doubles the table: it copies the entries so far, and raises their coordinate on that axis.
static void fill_table(offset_decoder *decoder, const int64_t *shape) {
    size_t lanes = decoder->entry_bytes / sizeof(uint64_t), filled = lanes;
    uint64_t *table = decoder->table + DECODER_MARGIN * lanes;
    memset(table, 0, decoder->entry_bytes);
    for (int axis = decoder->unravel.rank - 1; axis >= decoder->cut; axis--) {
        size_t size = axis == decoder->cut ? decoder->span : (size_t)shape[axis];
        size_t byte = (size_t)axis * decoder->width;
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

// Returns false where the table would not fit, or would be used less often than it has entries.
static bool prepare_table(offset_decoder *decoder, const td_tensor *x, size_t count) {
    size_t row_bytes = (size_t)x->rank * decoder->width;
    if (row_bytes > DECODER_MAX_ENTRY_BYTES || count < 256) {
        return false;
    }
    for (decoder->entry_bytes = 8; decoder->entry_bytes < row_bytes;) {
        decoder->entry_bytes *= 2;
    }
    size_t entries = TD_MIN(DECODER_TABLE_BYTES / decoder->entry_bytes, count / 2);
    size_t slice = 1;
    for (decoder->cut = x->rank - 1; decoder->cut > 0 && slice * (size_t)x->shape[decoder->cut] <= entries;) {
        slice *= (size_t)x->shape[decoder->cut--];
    }
    decoder->slice = td_divisor_of(slice);
    decoder->span = TD_MIN(entries / slice, (size_t)x->shape[decoder->cut]);
    memset(decoder->step, 0, sizeof decoder->step);
    memcpy((char *)decoder->step + (size_t)decoder->cut * decoder->width, &decoder->span, decoder->width);
    fill_table(decoder, x->shape);
    return true;
}

typedef struct {
    offset_decoder decoder;
    bool has_table;
    const coordinate_table *kernels;
    mask_walk by_division;
    char *rows;
    size_t row_bytes;
} coordinate_writer;

static void divide_batch(void *argument, const td_nonzero_batch *batch) {
    const coordinate_writer *writer = argument;
    writer->kernels->divide(&writer->decoder, batch->first, batch->positions, batch->count,
                            writer->rows + batch->done * writer->row_bytes);
}

static void decode_piece(void *argument, size_t begin, size_t end) {
    const coordinate_writer *writer = argument;
    const td_nonzero *found = writer->by_division.found;
    const uint64_t *before = found->before + begin / PIECE;
    mask_span span = span_of(found, begin, end);
    if (writer->has_table && !mask_is_sparse(span)) {
        span = writer->kernels->look_up(&writer->decoder, span, writer->rows + before[0] * writer->row_bytes);
    }
    visit_span(&writer->by_division, span, before[1] - span.set_bits);
}

bool td_nonzero_coordinates(td_context *context, const td_nonzero *found, const td_tensor *x, td_dtype dtype,
                            td_tensor *indices) {
    if (!td_tensor_new(context, dtype, 2, (const int64_t[]){(int64_t)found->count, x->rank}, indices)) {
        return false;
    }
    if (indices->count == 0) {
        return true;
    }
    // It has no initialiser, because clearing the whole table would slow down the smallest tensors.
    coordinate_writer writer;
    td_unravel_prepare(&writer.decoder.unravel, x->rank, x->shape);
    writer.decoder.width = td_dtype_size(dtype);
    writer.has_table = prepare_table(&writer.decoder, x, found->count);
    writer.kernels = coordinate_kernels(context);
    writer.by_division = (mask_walk){mask_kernels(context), found, divide_batch, &writer};
    writer.rows = indices->data;
    writer.row_bytes = (size_t)x->rank * writer.decoder.width;
    return td_parallel(context, found->size, PIECE, decode_piece, &writer);
}

typedef struct {
    char *to;
    const char *from;
    size_t width;
} element_selection;

TD_INLINE void select_width(element_selection selection, td_nonzero_batch batch, size_t width) {
    for (size_t i = 0; i < batch.count; i++) {
        memcpy(selection.to + (batch.done + i) * width,
               selection.from + (batch.first + batch.positions[i]) * width, width);
    }
}

static void select_batch(void *argument, const td_nonzero_batch *batch) {
    const element_selection *selection = argument;
    TD_BY_WIDTH(selection->width, select_width, *selection, *batch);
}

bool td_nonzero_select(td_context *context, const td_nonzero *found, const void *from, size_t width,
                       void *to) {
    element_selection selection = {to, from, width};
    return td_nonzero_visit(context, found, select_batch, &selection);
}
