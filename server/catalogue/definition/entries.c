// The names of a definition, and the references to them.
#include "server/catalogue/definition/reader.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MAX_NAME_LENGTH 64

bool definition_name_is_valid(const char *name) {
    size_t length = strspn(name, LETTERS "0123456789_-");
    return strspn(name, LETTERS) > 0 && name[length] == '\0' && length <= MAX_NAME_LENGTH;
}

const definition_entry *definition_find(const definition_reader *reader, const char *name) {
    return name_table_find(&reader->entries, name, strlen(name));
}

bool definition_add_entry(definition_reader *reader, const char *role, const char *name,
                          definition_entry entry) {
    td_context *context = reader->context;
    if (!definition_name_is_valid(name)) {
        return td_invalid(context, "\"%.64s\" cannot name %s: " DEFINITION_NAME_RULE, name, role);
    }
    if (definition_find(reader, name)) {
        return td_invalid(context, "\"%s\" already names an argument, a constant or an earlier step", name);
    }
    definition_entry *copy = td_allocate(context, 1, sizeof *copy);
    if (copy) {
        *copy = entry;
    }
    return copy && name_table_add(context, &reader->entries, name, strlen(name), copy);
}

bool definition_add_lone_entry(definition_reader *reader, const char *role, const char *name, td_id value) {
    td_link *link = value ? td_allocate(reader->context, 1, sizeof *link) : NULL;
    if (link) {
        *link = (td_link){name, value};
    }
    return link && definition_add_entry(reader, role, name, (definition_entry){.values = {link, 1}});
}

td_names definition_names_of(td_links links) {
    td_names list = {{0}};
    for (size_t i = 0; i < links.count; i++) {
        td_names_add(&list, links.items[i].name);
    }
    return list;
}

td_id definition_resolve(const definition_reader *reader, const char *reference) {
    td_error *error = &reader->context->error;
    size_t length = strcspn(reference, ".");
    const definition_entry *entry = name_table_find(&reader->entries, reference, length);
    if (!entry) {
        td_error_set(error, TD_INVALID_ARGUMENT,
                     "$%.130s names no declared argument, no constant and no earlier step", reference);
        return 0;
    }
    for (size_t i = 0; i < entry->values.count; i++) {
        td_link link = entry->values.items[i];
        if (reference[length] ? strcmp(link.name, reference + length + 1) == 0 : !entry->needs_member) {
            return link.value;
        }
    }
    td_error_set(error, TD_INVALID_ARGUMENT, "$%.130s names no one value; after \"$%.*s.\" comes one of: %s",
                 reference, (int)length, reference, definition_names_of(entry->values).text);
    return 0;
}
