// The second pass over tensor data. A piece knows the index of its first element, and from that and the shape
// which brackets must stand between any two elements.
#include "server/formats/json/array.h"
#include "server/formats/json/plain.h"

// In place of a dtype, where the text is only checked.
#define NO_DTYPE TD_DTYPE_COUNT
// How many bytes pass before the fast lane is tried again, once it could not take a single element.
#define PLAIN_PAUSE 512

typedef struct {
    // The running call's context. The array's own may belong to the compilation of a pipeline.
    td_context *context;
    const json_array *array;
    td_dtype dtype;
    void *data;
    // The first piece that is known to hold a fault.
    atomic_size_t faulty;
} filling;

// How far the reading of one piece has come. `place` describes the fault if there is one.
typedef struct {
    const td_context *context;
    const json_array *array;
    void *data;
    const char *end;
    // The start of the next piece, or NULL.
    const char *stop;
    // The fast lane is for elements that start from here on, and before `plain_end`.
    const char *plain_begin, *plain_end;
    size_t index;
    json_fault place;
} piece_walk;

ELEMENT_INLINE bool halt(piece_walk *walk, json_fault_kind kind, const char *at, int axis) {
    walk->place.kind = kind;
    walk->place.at = at;
    walk->place.axis = axis;
    return false;
}

ELEMENT_INLINE bool take(const piece_walk *walk, const char **at, char wanted) {
    const char *const end = walk->end;
    if (__builtin_expect(*at == end || **at != wanted, false)) {
        *at = json_after_space(walk->context, *at, end);
        if (*at == end || **at != wanted) {
            return false;
        }
    }
    ++*at;
    return true;
}

// Takes the fast lane as far as it goes, which may be into a later row, and gives the place after it.
static const char *read_plain(piece_walk *walk, const char *at, td_dtype dtype) {
    const int axis = walk->array->rank - 1;
    const int64_t *shape = walk->array->shape;
    int64_t *position = walk->place.position;
    plain_place place = {at, walk->index, (size_t)(shape[axis] - position[axis]),
                         axis > 0 ? (size_t)(shape[axis - 1] - position[axis - 1] - 1) : 0};
    // The fast lane never looks at the cancel flag, and whitespace can make a piece of any length.
    const char *limit = at + TD_MIN((size_t)(walk->plain_end - at), TEXT_STEP);
    json_read_plain(&place, limit, (size_t)shape[axis], dtype, walk->data);
    if (place.index == walk->index) {
        walk->plain_begin = at + TD_MIN(PLAIN_PAUSE, walk->plain_end - at);
    }
    walk->index = place.index;
    position[axis] = shape[axis] - (int64_t)place.left;
    if (axis > 0) {
        position[axis - 1] = shape[axis - 1] - 1 - (int64_t)place.rows_left;
    }
    return place.at;
}

// A lone digit, which masks and small requests are full of, is stored with no token in between.
ELEMENT_INLINE bool read_element(piece_walk *walk, const char **at, int axis, td_dtype dtype) {
    const char *text = *at;
    if (dtype == TD_INT64 && walk->end - text > 1 && element_is_digit(text[0]) &&
        (text[1] == ',' || text[1] == ']')) {
        ((int64_t *)walk->data)[walk->index++] = text[0] - '0';
        ++*at;
        return true;
    }
    element token;
    if (!element_scan(text, walk->end, &token)) {
        if (!walk->array->source.is_response || !json_starts_with(text, walk->end, "null")) {
            return halt(walk, JSON_WANTS_ELEMENT, text, axis);
        }
        token = (element){.begin = text, .end = text + strlen("null"), .kind = ELEMENT_NAN};
    }
    if (dtype != NO_DTYPE && element_store(&token, dtype, walk->data, walk->index++) != ELEMENT_FITS) {
        return halt(walk, JSON_BAD_VALUE, text, axis);
    }
    *at = token.end;
    return true;
}

// Reads what is left of an innermost list, up to its bracket. False at a fault or at the piece's end.
ELEMENT_INLINE bool read_row(piece_walk *walk, const char **cursor, td_dtype dtype) {
    const int axis = TD_MAX(walk->array->rank - 1, 0);
    const int64_t length = walk->array->rank ? walk->array->shape[axis] : 1;
    const char *const end = walk->end;
    const char *at = *cursor;
    do {
        if (dtype != NO_DTYPE && at < walk->plain_end && at >= walk->plain_begin) {
            at = read_plain(walk, at, dtype);
        }
        at = json_after_space(walk->context, at, end);
        if (!read_element(walk, &at, axis, dtype)) {
            return false;
        }
        if (++walk->place.position[axis] == length) {
            *cursor = at;
            return true;
        }
        if (!take(walk, &at, ',')) {
            return halt(walk, JSON_WANTS_COMMA, at, axis);
        }
    } while (at != walk->stop);
    return false;
}

// Closes every list that is complete and takes the comma. `axis` becomes the outermost that must open again.
ELEMENT_INLINE bool close_lists(piece_walk *walk, const char **at, int *axis) {
    int64_t *position = walk->place.position;
    for (*axis = walk->array->rank - 1; *axis >= 0; --*axis) {
        if (!take(walk, at, ']')) {
            return halt(walk, JSON_WANTS_CLOSE, *at, *axis);
        }
        position[*axis] = 0;
        if (*axis > 0 && ++position[*axis - 1] < walk->array->shape[*axis - 1]) {
            return take(walk, at, ',') ? *at != walk->stop : halt(walk, JSON_WANTS_COMMA, *at, *axis - 1);
        }
    }
    return false;
}

ELEMENT_INLINE void walk_lists(piece_walk *walk, const char *at, int axis, td_dtype dtype) {
    do {
        for (; axis < walk->array->rank; axis++) {
            if (!take(walk, &at, '[')) {
                halt(walk, JSON_WANTS_OPEN, at, axis);
                return;
            }
        }
    } while (((dtype == NO_DTYPE && walk->array->is_empty) || read_row(walk, &at, dtype)) &&
             close_lists(walk, &at, &axis));
}

// Sets the position of the walk's first element, and gives the outermost axis whose list opens before it.
static int locate(piece_walk *walk) {
    int opening = walk->array->rank;
    size_t rest = walk->index;
    walk->place.position[0] = 0;
    for (int axis = walk->array->rank - 1; axis >= 0; axis--) {
        size_t length = (size_t)walk->array->shape[axis];
        walk->place.position[axis] = rest ? (int64_t)(rest % length) : 0;
        rest = rest ? rest / length : 0;
        opening -= opening == axis + 1 && walk->place.position[axis] == 0;
    }
    return opening;
}

// A piece cannot write beyond its own elements, because the first pass counted every comma, and a comma that
// does not fit the shape is a fault here.
static void walk_piece(const filling *filler, size_t piece, piece_walk *walk) {
    const json_array *array = filler->array;
    json_split from = piece > 0 ? array->splits[piece - 1] : (json_split){array->source.at, 0};
    walk->context = filler->context;
    walk->array = array;
    walk->data = filler->data;
    walk->end = array->source.end;
    walk->stop = piece < array->split_count ? array->splits[piece].at : NULL;
    const char *last = walk->stop ? walk->stop : array->source.at + array->size;
    bool has_lane = array->rank > 0 && last - array->source.at > 2 * (ptrdiff_t)PLAIN_MARGIN;
    walk->plain_begin = array->source.at + (has_lane ? PLAIN_MARGIN : 0);
    walk->plain_end = has_lane ? last - PLAIN_MARGIN : array->source.at;
    walk->index = from.element;
    walk->place.kind = JSON_SOUND;
    int axis = locate(walk);
    switch (filler->dtype) {
    case NO_DTYPE:
        walk_lists(walk, from.at, axis, NO_DTYPE);
        break;
    case TD_INT64:
        walk_lists(walk, from.at, axis, TD_INT64);
        break;
    default:
        walk_lists(walk, from.at, axis, filler->dtype);
    }
}

static void fill_pieces(void *argument, size_t begin, size_t end) {
    filling *filler = argument;
    for (size_t piece = begin; piece < end && piece < filler->faulty; piece++) {
        piece_walk walk;
        walk_piece(filler, piece, &walk);
        if (walk.place.kind != JSON_SOUND) {
            td_keep_least(&filler->faulty, piece);
        }
    }
}

static bool fill(filling *filler, const char *name, bool declared) {
    td_context *context = filler->context;
    if (!td_parallel(context, filler->array->split_count + 1, 1, fill_pieces, filler)) {
        return false;
    }
    if (filler->faulty == SIZE_MAX) {
        return true;
    }
    piece_walk walk;
    walk_piece(filler, filler->faulty, &walk);
    return walk.place.kind == JSON_BAD_VALUE
               ? json_report_value(context, filler->array, name, &walk.place, filler->dtype, declared)
               : json_report_syntax(context, filler->array, name, &walk.place);
}

bool json_array_check(td_context *context, const json_array *array, const char *name) {
    return fill(&(filling){context, array, NO_DTYPE, NULL, SIZE_MAX}, name, false);
}

bool json_array_try(const json_array *array, void *data) {
    piece_walk walk;
    walk_piece(&(filling){array->source.context, array, array->suggested, data, SIZE_MAX}, 0, &walk);
    return walk.place.kind == JSON_SOUND;
}

bool json_array_read(td_context *context, const json_array *array, const char *name, bool declared,
                     td_tensor *tensor) {
    if (tensor->dtype == TD_STRING && !array->is_empty) {
        return json_strings_read(context, array, name, declared, tensor);
    }
    if (!td_tensor_new(context, tensor->dtype, tensor->rank, tensor->shape, tensor)) {
        return false;
    }
    td_dtype dtype = array->is_empty ? NO_DTYPE : tensor->dtype;
    return fill(&(filling){context, array, dtype, tensor->data, SIZE_MAX}, name, declared);
}
