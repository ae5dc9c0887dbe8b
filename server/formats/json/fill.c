// The second pass over tensor data. A piece knows the index of its first element, and from that and the shape
// which brackets must stand between any two elements.
#include "server/formats/json/array.h"

// In place of a dtype, where the text is only checked.
#define NO_DTYPE TD_DTYPE_COUNT

typedef struct {
    const json_array *array;
    td_dtype dtype;
    void *data;
    // The first piece that is known to hold a fault.
    atomic_size_t faulty;
} filling;

// One piece's progress. `place` becomes the fault.
typedef struct {
    const json_array *array;
    void *data;
    const char *end;
    // The start of the next piece, or NULL.
    const char *stop;
    size_t index;
    json_fault place;
} walk;

ELEMENT_INLINE bool halt(walk *w, json_fault_kind kind, const char *at, int axis) {
    w->place.kind = kind;
    w->place.at = at;
    w->place.axis = axis;
    return false;
}

ELEMENT_INLINE bool take(const char **at, const char *end, char wanted) {
    if (__builtin_expect(*at == end || **at != wanted, false)) {
        *at = json_after_space(*at, end);
        if (*at == end || **at != wanted) {
            return false;
        }
    }
    ++*at;
    return true;
}

// Reads what is left of an innermost list, up to its bracket. False at a fault or at the piece's end.
ELEMENT_INLINE bool read_row(walk *w, const char **cursor, td_dtype dtype) {
    const int axis = TD_MAX(w->array->rank - 1, 0);
    const size_t length = w->array->rank ? (size_t)w->array->shape[axis] : 1;
    const size_t first = w->index - (size_t)w->place.position[axis];
    const char *const end = w->end;
    const char *const stop = w->stop;
    void *const data = w->data;
    const char *at = *cursor;
    size_t index = w->index;
    json_fault_kind kind = JSON_SOUND;
    do {
        element token;
        at = json_after_space(at, end);
        if (!element_scan(at, end, &token)) {
            kind = JSON_WANTS_ELEMENT;
        } else if (dtype != NO_DTYPE && element_store(&token, dtype, data, index) != ELEMENT_FITS) {
            kind = JSON_BAD_VALUE;
        } else if (++index - first == length) {
            *cursor = token.end;
            w->index = index;
            return true;
        } else {
            at = token.end;
            kind = take(&at, end, ',') ? JSON_SOUND : JSON_WANTS_COMMA;
        }
    } while (kind == JSON_SOUND && at != stop);
    w->place.position[axis] = (int64_t)(index - first);
    return halt(w, kind, at, axis);
}

// Closes every list that is complete and takes the comma. `axis` becomes the outermost that must open again.
ELEMENT_INLINE bool close_lists(walk *w, const char **at, int *axis) {
    int64_t *position = w->place.position;
    for (*axis = w->array->rank - 1; *axis >= 0; --*axis) {
        if (!take(at, w->end, ']')) {
            return halt(w, JSON_WANTS_CLOSE, *at, *axis);
        }
        position[*axis] = 0;
        if (*axis > 0 && ++position[*axis - 1] < w->array->shape[*axis - 1]) {
            return take(at, w->end, ',') ? *at != w->stop : halt(w, JSON_WANTS_COMMA, *at, *axis - 1);
        }
    }
    return false;
}

ELEMENT_INLINE void walk_lists(walk *w, const char *at, int axis, td_dtype dtype) {
    do {
        for (; axis < w->array->rank; axis++) {
            if (!take(&at, w->end, '[')) {
                halt(w, JSON_WANTS_OPEN, at, axis);
                return;
            }
        }
    } while (((dtype == NO_DTYPE && w->array->is_empty) || read_row(w, &at, dtype)) &&
             close_lists(w, &at, &axis));
}

// Sets the position of the walk's first element, and gives the outermost axis whose list opens before it.
static int locate(walk *w) {
    int opening = w->array->rank;
    size_t rest = w->index;
    w->place.position[0] = 0;
    for (int axis = w->array->rank - 1; axis >= 0; axis--) {
        size_t length = (size_t)w->array->shape[axis];
        w->place.position[axis] = rest ? (int64_t)(rest % length) : 0;
        rest = rest ? rest / length : 0;
        opening -= opening == axis + 1 && w->place.position[axis] == 0;
    }
    return opening;
}

// Every comma is counted in the shape or leads to a fault, so no walk writes beyond its own elements.
static void walk_piece(const filling *work, size_t piece, walk *w) {
    const json_array *array = work->array;
    json_split from = piece > 0 ? array->splits[piece - 1] : (json_split){array->source.at, 0};
    w->array = array;
    w->data = work->data;
    w->end = array->source.end;
    w->stop = piece < array->split_count ? array->splits[piece].at : NULL;
    w->index = from.element;
    w->place.kind = JSON_SOUND;
    int axis = locate(w);
    switch (work->dtype) {
    case TD_FLOAT32:
        walk_lists(w, from.at, axis, TD_FLOAT32);
        break;
    case TD_FLOAT64:
        walk_lists(w, from.at, axis, TD_FLOAT64);
        break;
    case TD_INT64:
        walk_lists(w, from.at, axis, TD_INT64);
        break;
    default:
        walk_lists(w, from.at, axis, work->dtype);
    }
}

static void fill_pieces(void *argument, size_t begin, size_t end) {
    filling *work = argument;
    for (size_t piece = begin; piece < end && piece < work->faulty; piece++) {
        walk w;
        walk_piece(work, piece, &w);
        if (w.place.kind != JSON_SOUND) {
            td_keep_least(&work->faulty, piece);
        }
    }
}

static bool fill(td_context *context, filling *work, const char *name, bool declared) {
    if (!td_parallel(context, work->array->split_count + 1, 1, fill_pieces, work)) {
        return false;
    }
    if (work->faulty == SIZE_MAX) {
        return true;
    }
    walk w;
    walk_piece(work, work->faulty, &w);
    return w.place.kind == JSON_BAD_VALUE
               ? json_report_value(context, work->array, name, &w.place, work->dtype, declared)
               : json_report_syntax(context, work->array, name, &w.place);
}

bool json_array_check(td_context *context, const json_array *array, const char *name) {
    return fill(context, &(filling){array, NO_DTYPE, NULL, SIZE_MAX}, name, false);
}

bool json_array_read(td_context *context, const json_array *array, const char *name, bool declared,
                     td_tensor *tensor) {
    if (!td_tensor_new(context, tensor->dtype, tensor->rank, tensor->shape, tensor)) {
        return false;
    }
    td_dtype dtype = array->is_empty ? NO_DTYPE : tensor->dtype;
    return fill(context, &(filling){array, dtype, tensor->data, SIZE_MAX}, name, declared);
}
