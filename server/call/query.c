#include "server/call/query.h"

#include "server/formats/json/json.h"
#include "server/formats/values.h"
#include "server/text/words.h"
#include "tensord/names.h"

#include <ctype.h>
#include <string.h>

// People type 1e+5 into a URL and mean the number, though `+` stands for a space.
static bool ends_in_exponent_mark(const char *start, const char *end) {
    return end - start >= 2 && (end[-1] == 'e' || end[-1] == 'E') && isdigit((unsigned char)end[-2]);
}

static bool percent_decode(td_context *context, char *text) {
    char *out = text;
    for (const char *in = text; *in; in++) {
        char c = *in;
        if (c == '%') {
            int byte = text_percent_escape(in);
            if (byte < 0) {
                return td_invalid(context, "the query has the bad escape \"%.3s\"; a percent sign is %%25",
                                  in);
            }
            c = (char)byte;
            in += 2;
        } else if (c == '+' && !ends_in_exponent_mark(text, out)) {
            c = ' ';
        }
        if (c == '\0') {
            return td_invalid(context, "the query has %%00, which no name or value may hold");
        }
        *out++ = c;
    }
    *out = '\0';
    return true;
}

typedef enum { KEY_FORMAT, KEY_RESULTS, KEY_TIMEOUT, KEY_COUNT } control_key;

static const struct {
    const char *name, *example;
} control_keys[KEY_COUNT] = {{"format", "npy"}, {"results", "a,b"}, {"timeout_ms", "500"}};

// KEY_COUNT for an argument's name.
static control_key control_key_of(const char *name) {
    control_key key = 0;
    while (key < KEY_COUNT && strcmp(name, control_keys[key].name) != 0) {
        key++;
    }
    return key;
}

bool query_is_control(const char *name) {
    return control_key_of(name) != KEY_COUNT;
}

bool query_check_not_control(td_context *context, const char *name) {
    control_key key = control_key_of(name);
    return key == KEY_COUNT ||
           td_invalid(context,
                      "%s controls the request and is no argument; put it in the query, as in ?%s=%s", name,
                      name, control_keys[key].example);
}

// axios, jQuery and PHP write each item of a list as `name[]=item`.
static void drop_list_mark(char *name) {
    char *mark = strrchr(name, '[');
    if (mark && mark > name && strcmp(mark, "[]") == 0) {
        *mark = '\0';
    }
}

// `room` is as long as the whole query.
static void add_results(parsed_query *query, char *room, const char *names) {
    stpcpy(query->results ? stpcpy(room + strlen(room), ",") : room, names);
    query->results = room;
}

static bool add_pair(td_context *context, char *pair, char **controls, parsed_query *query) {
    char *text = strchr(pair, '=');
    if (!text || text == pair) {
        return td_invalid(context, "\"%.64s\" in the query is not of the form name=value", pair);
    }
    *text++ = '\0';
    if (!percent_decode(context, pair) || !percent_decode(context, text)) {
        return false;
    }
    drop_list_mark(pair);
    control_key key = control_key_of(pair);
    if (key == KEY_RESULTS) {
        add_results(query, controls[key], text);
        return true;
    }
    if (key < KEY_COUNT) {
        bool repeated = controls[key] != NULL;
        controls[key] = text;
        return !repeated || td_invalid(context, "the query gives %s more than once", pair);
    }
    query->arguments[query->argument_count++] = (query_pair){pair, text};
    return true;
}

bool query_parse(td_context *context, const char *text, parsed_query *query) {
    *query = (parsed_query){0};
    if (!*text) {
        return true;
    }
    size_t size = strlen(text) + 1;
    size_t most_pairs = 0;
    for (size_t i = 0; i < size; i++) {
        most_pairs += text[i] == '=';
    }
    query->arguments = td_allocate(context, most_pairs * sizeof(query_pair) + 2 * size, 1);
    if (!query->arguments) {
        return false;
    }
    char *rest = memcpy(query->arguments + most_pairs, text, size);
    char *controls[KEY_COUNT] = {[KEY_RESULTS] = rest + size};
    while (rest) {
        char *pair = strsep(&rest, "&");
        if (*pair && !add_pair(context, pair, controls, query)) {
            return false;
        }
    }
    query->format = controls[KEY_FORMAT];
    return true;
}

// The name after the `@` of a reference to the body, or NULL.
static const char *referent(const query_pair *pair) {
    return pair->text[0] == '@' ? pair->text + 1 : NULL;
}

bool query_picks(const parsed_query *query, const char *name) {
    for (size_t i = 0; i < query->argument_count; i++) {
        const char *source = referent(&query->arguments[i]);
        if (source && strcmp(source, name) == 0) {
            return true;
        }
    }
    return false;
}

bool query_keeps(const parsed_query *query, const td_op *op, const char *name) {
    for (size_t i = 0; i < query->argument_count; i++) {
        if (strcmp(query->arguments[i].name, name) == 0) {
            return false;
        }
    }
    return values_op_declares(op, name) && !query_picks(query, name);
}

static bool add_referent(td_context *context, td_values *values, const td_values *body,
                         const query_pair *pair) {
    const td_value *source = td_values_find(body, referent(pair));
    if (!source) {
        return td_invalid(context, "%.64s=%.64s names no tensor of the body, which holds %s", pair->name,
                          pair->text, td_names_of(body).text);
    }
    for (const td_value *later = source + 1; later < body->items + body->count; later++) {
        if (strcmp(later->name, source->name) == 0) {
            return td_invalid(context, "%.64s=%.64s is ambiguous: the body has that name more than once",
                              pair->name, pair->text);
        }
    }
    return values_add_as(context, values, source, pair->name);
}

static bool keep_used(td_context *context, const parsed_query *query, const td_op *op, const td_values *body,
                      td_values *values) {
    *values = (td_values){0};
    for (size_t i = 0; i < body->count; i++) {
        const td_value *value = &body->items[i];
        if (query_keeps(query, op, value->name) && !values_add_as(context, values, value, value->name)) {
            return false;
        }
    }
    return true;
}

static void name_lone_value(const td_op *op, td_value *value) {
    if (!*value->name || (value->pipeable && !td_op_parameter(op, value->name))) {
        value->name = td_op_first_name(op);
    }
}

bool query_has_references(const parsed_query *query) {
    for (size_t i = 0; i < query->argument_count; i++) {
        if (referent(&query->arguments[i])) {
            return true;
        }
    }
    return false;
}

bool query_merge(td_context *context, const parsed_query *query, const td_op *op, td_values *values) {
    // It is read only where there are references, and `values` is then a new list.
    const td_values body = *values;
    if (query_has_references(query)) {
        if (!keep_used(context, query, op, &body, values)) {
            return false;
        }
    } else if (values->count == 1) {
        name_lone_value(op, values->items);
    }
    size_t from_body = values->count;
    for (size_t i = 0; i < query->argument_count; i++) {
        const query_pair *pair = &query->arguments[i];
        byte_span text = {(const uint8_t *)pair->text, strlen(pair->text), td_buffer_of(query->arguments)};
        if (!(referent(pair) ? add_referent(context, values, &body, pair)
                             : json_add_text_value(context, values, pair->name, text))) {
            return false;
        }
    }
    return json_join_repeats(context, values, from_body);
}
