// Building jansson trees with one check at the end. Every function takes over the trees that it is given,
// and gives NULL, with all of them freed, where one is NULL or memory runs out. json_pack's "o" does the
// same.
#ifndef SERVER_API_JSON_TREE_H
#define SERVER_API_JSON_TREE_H

#include <jansson.h>

json_t *with_item(json_t *array, json_t *item);
json_t *with_member(json_t *object, const char *key, json_t *item);

// Stands for ready JSON, whose numbers jansson would alter or refuse. Only tree_text can write it.
json_t *verbatim(const char *json);

// Compact text that ends in a newline. The caller frees it.
char *tree_text(json_t *tree);

// json_pack's own way to skip a NULL, "s*", also skips a text that it failed to allocate.
static inline const char *or_empty(const char *text) {
    return text ? text : "";
}

#endif
