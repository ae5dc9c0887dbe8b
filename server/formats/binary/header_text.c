#include "server/formats/binary/header_text.h"

#include "server/text/words.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int header_peek(header_cursor *cursor) {
    while (cursor->at < cursor->end && isspace((unsigned char)*cursor->at)) {
        cursor->at++;
    }
    return cursor->at < cursor->end ? (unsigned char)*cursor->at : -1;
}

bool header_take(header_cursor *cursor, const char *token) {
    size_t length = strlen(token);
    if (header_peek(cursor) < 0 || (size_t)(cursor->end - cursor->at) < length ||
        memcmp(cursor->at, token, length) != 0) {
        return false;
    }
    cursor->at += length;
    return true;
}

static bool read_size(header_cursor *cursor, int64_t *size) {
    const char *at = text_read_count(cursor->at, cursor->end, size);
    if (!at) {
        return false;
    }
    // Python 2 wrote long integers as 3L.
    cursor->at = at + (at < cursor->end && *at == 'L');
    return true;
}

static const char *take_opening_bracket(header_cursor *cursor) {
    if (header_take(cursor, "(")) {
        return ")";
    }
    return header_take(cursor, "[") ? "]" : NULL;
}

bool header_read_shape(header_cursor *cursor, header_shape *shape) {
    const char *closing = take_opening_bracket(cursor);
    shape->rank = 0;
    while (isdigit(header_peek(cursor))) {
        int64_t size;
        if (!read_size(cursor, &size)) {
            return false;
        }
        if (shape->rank < TD_MAX_RANK) {
            shape->sizes[shape->rank] = size;
        }
        shape->rank++;
        if (!header_take(cursor, ",")) {
            break;
        }
    }
    return closing ? header_take(cursor, closing) : shape->rank > 0;
}

header_sizes header_sizes_text(const td_tensor *tensor, const char *separator) {
    header_sizes sizes = {""};
    size_t used = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        used += (size_t)snprintf(sizes.text + used, sizeof sizes.text - used, "%s%" PRId64,
                                 axis > 0 ? separator : "", tensor->shape[axis]);
    }
    return sizes;
}
