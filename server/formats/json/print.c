// The JSON around a tensor's data: strings, shapes and the reply's object.
#include "server/formats/json/print.h"

#include "server/text/json_quote.h"
#include "server/text/number.h"

#include <string.h>

bool json_print_string(td_context *context, const char *text, reply *out) {
    size_t size = strlen(text);
    char *room = reply_reserve(context, out, JSON_QUOTED_SIZE(size));
    return room && reply_commit(context, out, (size_t)(json_quote(room, text, size) - room));
}

static size_t shape_room(const td_tensor *tensor) {
    return (size_t)tensor->rank * (NUMBER_MAX_TEXT + 1) + NUMBER_ROOM;
}

static char *write_shape(char *out, const td_tensor *tensor) {
    *out++ = '[';
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (axis > 0) {
            *out++ = ',';
        }
        out = number_print_int64(out, tensor->shape[axis]);
    }
    *out++ = ']';
    return out;
}

bool json_print_shape(td_context *context, const td_tensor *tensor, reply *out) {
    char *room = reply_reserve(context, out, shape_room(tensor));
    return room && reply_commit(context, out, (size_t)(write_shape(room, tensor) - room));
}

static char *write_text(char *out, const char *text) {
    return mempcpy(out, text, strlen(text));
}

// Closes the result before, and prints this one's name, dtype and shape.
static bool print_head(td_context *context, const td_value *result, bool is_first, reply *out) {
    const size_t words_room = 64;
    const size_t name_size = strlen(result->name);
    char *room =
        reply_reserve(context, out, JSON_QUOTED_SIZE(name_size) + shape_room(&result->tensor) + words_room);
    if (!room) {
        return false;
    }
    char *end =
        json_quote(is_first ? write_text(room, "{") : write_text(room, "},"), result->name, name_size);
    end = write_text(write_text(end, ":{\"dtype\":\""), td_dtype_name(result->tensor.dtype));
    end = write_shape(write_text(end, "\",\"shape\":"), &result->tensor);
    return reply_commit(context, out, (size_t)(write_text(end, ",\"data\":") - room));
}

bool json_encode(td_context *context, size_t max_memory, const td_values *results, reply *out) {
    size_t least_size = 0;
    for (size_t i = 0; i < results->count; i++) {
        if (!json_count_least_size(context, &results->items[i].tensor, JSON_NESTED, max_memory,
                                   &least_size)) {
            return false;
        }
    }
    for (size_t i = 0; i < results->count; i++) {
        if (!print_head(context, &results->items[i], i == 0, out) ||
            !json_print_data(context, &results->items[i].tensor, JSON_NESTED, max_memory, out)) {
            return false;
        }
    }
    return reply_text(context, out, results->count > 0 ? "}}\n" : "{}\n");
}
