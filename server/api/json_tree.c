#include "server/api/json_tree.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// The only key of an object that stands for ready JSON. It is not UTF-8, so no real key equals it.
#define VERBATIM_KEY "\xff"

json_t *with_item(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) != 0) {
        json_decref(array);
        return NULL;
    }
    return array;
}

json_t *with_member(json_t *object, const char *key, json_t *item) {
    if (json_object_set_new(object, key, item) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

json_t *verbatim(const char *json) {
    json_t *holder = json_object();
    if (json_object_set_new_nocheck(holder, VERBATIM_KEY, json_string(json)) != 0) {
        json_decref(holder);
        return NULL;
    }
    return holder;
}

static bool write_tree(FILE *out, json_t *tree);

static bool write_key(FILE *out, const char *key) {
    json_t *text = json_string(key);
    bool written = text && json_dumpf(text, out, JSON_ENCODE_ANY) == 0 && fputc(':', out) != EOF;
    json_decref(text);
    return written;
}

static bool write_object(FILE *out, json_t *object) {
    bool written = fputc('{', out) != EOF;
    const char *separator = "";
    for (void *at = json_object_iter(object); written && at; at = json_object_iter_next(object, at)) {
        written = fputs(separator, out) >= 0 && write_key(out, json_object_iter_key(at)) &&
                  write_tree(out, json_object_iter_value(at));
        separator = ",";
    }
    return written && fputc('}', out) != EOF;
}

static bool write_array(FILE *out, json_t *array) {
    bool written = fputc('[', out) != EOF;
    for (size_t i = 0; written && i < json_array_size(array); i++) {
        written = fputs(i ? "," : "", out) >= 0 && write_tree(out, json_array_get(array, i));
    }
    return written && fputc(']', out) != EOF;
}

static bool write_tree(FILE *out, json_t *tree) {
    const char *ready = json_string_value(json_object_get(tree, VERBATIM_KEY));
    if (ready) {
        return fputs(ready, out) >= 0;
    }
    if (json_is_object(tree)) {
        return write_object(out, tree);
    }
    return json_is_array(tree) ? write_array(out, tree) : json_dumpf(tree, out, JSON_ENCODE_ANY) == 0;
}

char *tree_text(json_t *tree) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = tree ? open_memstream(&text, &size) : NULL;
    bool written = out && write_tree(out, tree) && fputc('\n', out) != EOF;
    json_decref(tree);
    if ((out && fclose(out) != 0) || !written) {
        free(text);
        return NULL;
    }
    return text;
}
