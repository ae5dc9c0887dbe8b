// The first pass: how many entries each piece of the text holds.
#include "server/formats/mtx/lines.h"

#define PIECE_SIZE ((size_t)128 << 10)
// A block is short enough for an 8-bit count, and its fixed size lets the compiler use vectors.
#define BLOCK_SIZE 240

// Counts entries by the first byte of each line. Gives false if that byte does not tell, as in an indented
// line.
static inline bool count_block(const char *block, size_t size, size_t *entries) {
    const char *before = block - 1;
    uint8_t count = 0;
    uint8_t unclear = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)block[i];
        uint8_t starts = (before[i] == '\n') | (before[i] == '\r');
        count += starts & (byte > ' ') & (byte != '%');
        unclear |= starts & (byte <= ' ') & (byte != '\n') & (byte != '\r');
    }
    *entries += count;
    return !unclear;
}

static bool count_plain_lines(const mtx_piece *piece, size_t *entries) {
    const char *at = piece->begin;
    for (; piece->end - at >= BLOCK_SIZE; at += BLOCK_SIZE) {
        if (!count_block(at, BLOCK_SIZE, entries)) {
            return false;
        }
    }
    return count_block(at, (size_t)(piece->end - at), entries);
}

static size_t count_any_lines(const mtx_piece *piece, const char *end) {
    size_t entries = 0;
    for (const char *at = piece->begin - 1; (at = mtx_next_content(at, piece->end, end));) {
        entries++;
    }
    return entries;
}

static void survey_piece(void *argument, size_t begin, size_t end) {
    const mtx_file *file = argument;
    mtx_piece piece = {.begin = file->body + begin, .end = file->body + end};
    size_t entries = 0;
    piece.entries = count_plain_lines(&piece, &entries) ? entries : count_any_lines(&piece, file->text.end);
    file->pieces[begin / PIECE_SIZE] = piece;
}

bool mtx_survey(td_context *context, mtx_file *file) {
    size_t size = (size_t)(file->text.end - file->body);
    file->piece_count = td_piece_count(size, PIECE_SIZE);
    file->pieces = td_allocate(context, file->piece_count, sizeof *file->pieces);
    if (!file->pieces || !td_parallel(context, size, PIECE_SIZE, survey_piece, file)) {
        return false;
    }
    for (size_t i = 0; i < file->piece_count; i++) {
        file->pieces[i].first_entry = file->entries;
        file->entries += file->pieces[i].entries;
    }
    return true;
}
