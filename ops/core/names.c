#include "tensord/names.h"

#include <stdio.h>
#include <string.h>

void td_names_add(td_names *list, const char *name) {
    size_t used = strlen(list->text);
    size_t room = sizeof list->text - used;
    if ((size_t)snprintf(list->text + used, room, "%s%.64s", used ? ", " : "", name) >= room) {
        memcpy(list->text + sizeof list->text - sizeof "...", "...", sizeof "...");
    }
}

td_names td_names_of(const td_values *values) {
    td_names list = {{0}};
    for (size_t i = 0; i < values->count; i++) {
        const char *name = values->items[i].name;
        td_names_add(&list, *name ? name : "a nameless tensor");
    }
    if (values->count == 0) {
        td_names_add(&list, "nothing");
    }
    return list;
}
