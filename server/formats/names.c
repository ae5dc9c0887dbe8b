#include "server/formats/names.h"

#include <stdio.h>
#include <string.h>

void name_list_add(name_list *list, const char *name) {
    size_t used = strlen(list->text);
    size_t room = sizeof list->text - used;
    if ((size_t)snprintf(list->text + used, room, "%s%.64s", used ? ", " : "", name) >= room) {
        memcpy(list->text + sizeof list->text - sizeof "...", "...", sizeof "...");
    }
}

name_list name_list_of(const td_values *values) {
    name_list list = {{0}};
    for (size_t i = 0; i < values->count; i++) {
        const char *name = values->items[i].name;
        name_list_add(&list, *name ? name : "a nameless tensor");
    }
    if (values->count == 0) {
        name_list_add(&list, "nothing");
    }
    return list;
}
