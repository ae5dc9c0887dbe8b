#include "server/catalogue/definition/reader.h"
#include "server/text/encoding.h"

typedef struct {
    const char *summary;
    const char *example;
    json_cursor arguments, defaults, constants, steps, results;
} definition;

// A description shows a lone step as a list too.
static bool read_steps_text(json_cursor *cursor, const char **text) {
    if (!definition_read_json_text(cursor, text)) {
        return false;
    }
    if (**text == '[') {
        return true;
    }
    size_t size = strlen(*text);
    char *list = td_allocate(cursor->context, size + sizeof "[]", 1);
    if (!list || !td_copy(cursor->context, list + 1, *text, size)) {
        return false;
    }
    list[0] = '[';
    memcpy(list + 1 + size, "]", sizeof "]");
    *text = list;
    return true;
}

// A stretch may end within a character, so only one that starts with bad bytes shows a fault.
static bool check_utf8(json_cursor cursor) {
    while (cursor.at < cursor.end && td_keep_going(cursor.context)) {
        size_t sound = text_utf8_length(cursor.at, TD_MIN((size_t)(cursor.end - cursor.at), TEXT_STEP));
        if (sound == 0) {
            return json_fail(&cursor, "the definition is not UTF-8");
        }
        cursor.at += sound;
    }
    return cursor.at == cursor.end;
}

static bool read_keys(td_context *context, byte_span text, definition *keys) {
    static const json_field fields[] = {
        {"summary", definition_read_text, offsetof(definition, summary), false},
        {"arguments", definition_defer, offsetof(definition, arguments), false},
        {"defaults", definition_defer, offsetof(definition, defaults), false},
        {"constants", definition_defer, offsetof(definition, constants), false},
        {"steps", definition_defer, offsetof(definition, steps), false},
        {"results", definition_defer, offsetof(definition, results), false},
        {"example", definition_read_json_text, offsetof(definition, example), false},
        {0},
    };
    json_cursor cursor;
    if (!json_open(context, text.data, text.size, &cursor)) {
        return false;
    }
    cursor.code = TD_INVALID_ARGUMENT;
    return check_utf8(cursor) && json_read_fields(&cursor, "the definition", fields, keys) &&
           json_finish(&cursor);
}

td_op *definition_read(td_context *context, const char *name, byte_span text,
                       const definition_sources *sources) {
    definition keys = {0};
    definition_reader reader = {.context = context, .sources = sources};
    reader.graph = read_keys(context, text, &keys) ? td_graph_new(context, name, DEFINITION_MAX_STEPS) : NULL;
    bool is_built = reader.graph && definition_read_arguments(&reader, keys.arguments, keys.defaults) &&
                    definition_read_constants(&reader, keys.constants) &&
                    definition_read_steps(&reader, keys.steps) &&
                    definition_read_results(&reader, keys.results);
    td_op *op = is_built ? td_graph_plan(context, reader.graph, sources->is_shared) : NULL;
    // Only a pipeline of the folder is ever described.
    if (!op || (sources->is_shared && !read_steps_text(&keys.steps, &op->steps))) {
        return NULL;
    }
    op->summary = keys.summary;
    op->example_request = keys.example;
    return op;
}
