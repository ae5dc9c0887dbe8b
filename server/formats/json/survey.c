// The first pass over tensor data. It counts commas and brackets a piece at a time, on every idle core. It
// goes through a piece in order only if the first list on some axis ends there, or if the piece holds a
// fault.
#include "server/formats/json/array.h"
#include "server/formats/json/census.h"

#define PIECE_BYTES ((size_t)64 << 10)
#define MAX_AHEAD 64

typedef struct {
    json_array *array;
    int depth;
    // The axes from this one on have had their first list closed, and `sizes` holds its number of elements.
    int measured;
    size_t *sizes;
    size_t commas;
    size_t split_capacity;
    census_kinds kinds;
} survey;

// Whether the text may reach this depth with nothing to measure and no fault.
static inline bool is_ordinary(const survey *state, int depth) {
    return depth > 0 && depth >= state->measured && depth <= state->array->rank;
}

// Follows the brackets of one block, and gives a mask of its bytes that lie inside the array. The array ends
// at its last bracket, or earlier at a brace or at a list that is too deep.
static inline uint64_t follow_brackets(survey *state, const char *block, uint64_t commas) {
    int depth = state->depth;
    for (uint64_t marks = census_marks(block); marks; marks &= marks - 1) {
        int index = __builtin_ctzll(marks);
        int step = census_step(block[index]);
        depth += step;
        if (is_ordinary(state, depth)) {
            continue;
        }
        uint64_t before = ((uint64_t)1 << index) - 1;
        if (step != -1) {
            return before;
        }
        state->measured = depth;
        state->sizes[depth] = state->commas + census_count(commas & before) + 1;
        if (depth == 0) {
            return before;
        }
    }
    state->depth = depth;
    return UINT64_MAX;
}

static bool add_split(survey *state, json_split split) {
    json_array *array = state->array;
    if (array->split_count == state->split_capacity) {
        state->split_capacity = 4 * state->split_capacity + 16;
        json_split *splits = td_allocate(array->source.context, state->split_capacity, sizeof *splits);
        if (!splits) {
            return false;
        }
        if (array->splits) {
            memcpy(splits, array->splits, array->split_count * sizeof *splits);
        }
        td_free(array->source.context, array->splits);
        array->splits = splits;
    }
    array->splits[array->split_count++] = split;
    return true;
}

// Gives true if the array ends in this piece, and then sets `*end` just after the byte that ends it.
static bool follow_piece(survey *state, const char *at, size_t size, const char **end) {
    for (size_t done = 0; done < size; done += CENSUS_BLOCK) {
        char padded[CENSUS_BLOCK];
        const char *block = at + done;
        if (size - done < CENSUS_BLOCK) {
            block = memcpy(memset(padded, ' ', CENSUS_BLOCK), block, size - done);
        }
        uint64_t commas = census_find(block, 0, ',', ',');
        uint64_t inside = follow_brackets(state, block, commas);
        if (!state->kinds.has_floats) {
            census_classify(&state->kinds, at + done, block, inside);
        }
        if (inside != UINT64_MAX) {
            *end = at + done + census_count(inside) + 1;
            return true;
        }
        state->commas += census_count(commas);
    }
    return false;
}

// Adds a piece's census to the totals. Gives false if a list must be measured in that piece, or the array
// ends there, so that the caller has to follow it in order.
static bool pass_piece(survey *state, const census *piece) {
    if (!is_ordinary(state, state->depth + piece->least) || !is_ordinary(state, state->depth + piece->most)) {
        return false;
    }
    state->depth += piece->depth;
    state->commas += piece->commas;
    state->kinds.previous_digits = piece->kinds.previous_digits;
    state->kinds.has_digits |= piece->kinds.has_digits;
    state->kinds.has_floats |= piece->kinds.has_floats;
    state->kinds.has_unsigned |= piece->kinds.has_unsigned;
    return true;
}

// The censuses of pieces [first, end).
typedef struct {
    const char *text;
    size_t first, end;
    bool has_floats;
    census pieces[MAX_AHEAD];
} lookahead;

static void count_pieces(void *argument, size_t begin, size_t end) {
    lookahead *ahead = argument;
    for (size_t i = begin; i < end; i++) {
        ahead->pieces[i] =
            census_take(ahead->text + (ahead->first + i) * PIECE_BYTES, PIECE_BYTES, ahead->has_floats);
    }
}

// Counts the next pieces in parallel. They may lie beyond the array's end, which is not known yet, so it
// counts no more pieces than the array has had so far.
static bool look_ahead(const survey *state, size_t piece, size_t whole_pieces, lookahead *ahead) {
    ahead->first = piece;
    ahead->end = TD_MIN(piece + TD_MIN(piece, MAX_AHEAD), whole_pieces);
    ahead->has_floats = state->kinds.has_floats;
    return td_parallel(state->array->source.context, ahead->end - piece, 1, count_pieces, ahead);
}

// Runs from within the innermost list to the last bracket, or to where the text is plainly not tensor data.
static bool scan_pieces(survey *state, json_cursor *cursor) {
    const size_t size = (size_t)(cursor->end - cursor->at);
    lookahead ahead;
    ahead.text = cursor->at;
    ahead.first = ahead.end = 0;
    bool has_ended = follow_piece(state, ahead.text, TD_MIN(size, PIECE_BYTES), &cursor->at);
    for (size_t piece = 1; !has_ended && piece * PIECE_BYTES < size; piece++) {
        const char *at = ahead.text + piece * PIECE_BYTES;
        size_t length = TD_MIN(size - piece * PIECE_BYTES, PIECE_BYTES);
        if (piece >= ahead.end && !look_ahead(state, piece, size / PIECE_BYTES, &ahead)) {
            return false;
        }
        size_t commas = state->commas;
        if (piece >= ahead.end || !pass_piece(state, &ahead.pieces[piece - ahead.first])) {
            has_ended = follow_piece(state, at, length, &cursor->at);
        }
        if (state->commas > commas &&
            !add_split(state, (json_split){(const char *)memchr(at, ',', length) + 1, commas + 1})) {
            return false;
        }
    }
    return true;
}

// Takes each axis's length from its first list. Gives false if the counts do not divide, as in ragged text.
static bool derive_shape(const survey *state) {
    json_array *array = state->array;
    size_t inner = 1;
    int axis = array->rank - 1;
    for (; axis >= state->measured && state->sizes[axis] % inner == 0; axis--) {
        array->shape[axis] = (int64_t)(state->sizes[axis] / inner);
        inner = state->sizes[axis];
    }
    for (int unknown = 0; unknown <= axis; unknown++) {
        array->shape[unknown] = JSON_UNKNOWN_LENGTH;
    }
    return axis < 0;
}

static td_dtype suggest(const survey *state) {
    if (state->kinds.has_floats || state->array->is_empty) {
        return TD_FLOAT64;
    }
    if (!state->kinds.has_digits) {
        return TD_BOOL;
    }
    return state->kinds.has_unsigned ? TD_UINT64 : TD_INT64;
}

static bool survey_scalar(json_cursor *cursor, json_array *array) {
    element token;
    if (!element_scan(cursor->at, cursor->end, &token)) {
        return false;
    }
    array->suggested = element_suggestion(&token);
    cursor->at = token.end;
    return true;
}

bool json_array_survey(json_cursor *cursor, const char *name, json_array *array) {
    json_peek(cursor);
    *array = (json_array){.source = *cursor};
    for (; json_peek(cursor) == '['; cursor->at++) {
        if (array->rank++ == TD_MAX_RANK) {
            return json_fail(cursor, "%.64s nests deeper than %d lists, the highest rank", json_label(name),
                             TD_MAX_RANK);
        }
    }
    if (json_holds_strings(*cursor, array->rank)) {
        return json_strings_survey(cursor, name, array);
    }
    bool plausible;
    if (array->rank == 0) {
        plausible = survey_scalar(cursor, array);
    } else {
        array->is_empty = json_peek(cursor) == ']';
        size_t sizes[TD_MAX_RANK];
        survey state = {.array = array, .sizes = sizes, .depth = array->rank, .measured = array->rank};
        if (!scan_pieces(&state, cursor)) {
            return false;
        }
        array->suggested = suggest(&state);
        plausible = derive_shape(&state);
    }
    array->size = (size_t)(cursor->at - array->source.at);
    return plausible || (json_array_check(cursor->context, array, name) &&
                         json_fail(cursor, "%.64s is not a tensor", json_label(name)));
}
