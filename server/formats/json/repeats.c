// A list that comes as a name repeated with one number each, as in `strides=1&strides=2`.
#include "server/formats/json/array.h"
#include "server/formats/json/json.h"

// The text of a value that continues the list of this name, or none.
static json_text item_of(const td_value *value, const char *name) {
    json_text text = json_lone_text(value);
    return text.size > 0 && strcmp(value->name, name) == 0 ? text : (json_text){0};
}

// Takes the items out of the values after `first`, and makes that one their list.
static bool join_items(td_context *context, td_values *values, td_value *first) {
    const td_value *end = values->items + values->count;
    size_t size = 0;
    size_t count = 0;
    for (const td_value *value = first; value < end; value++) {
        json_text item = item_of(value, first->name);
        size += item.size;
        count += item.size > 0;
    }
    if (count < 2) {
        return true;
    }
    char *list = td_allocate(context, size + count, 1);
    if (!list) {
        return false;
    }
    char *out = list;
    td_value *kept = first + 1;
    for (const td_value *value = first; value < end; value++) {
        json_text item = item_of(value, first->name);
        if (item.size > 0) {
            out = mempcpy(out, item.data, item.size);
            *out++ = ',';
        } else {
            *kept++ = *value;
        }
    }
    values->count = (size_t)(kept - values->items);
    *first = (td_value){.name = first->name};
    return json_read_bare_list(context, (json_text){list, size + count - 1}, first);
}

bool json_join_repeats(td_context *context, td_values *values, size_t from) {
    for (size_t i = from; i + 1 < values->count; i++) {
        if (json_lone_text(&values->items[i]).size > 0 &&
            !(td_keep_going(context) && join_items(context, values, &values->items[i]))) {
            return false;
        }
    }
    return true;
}
