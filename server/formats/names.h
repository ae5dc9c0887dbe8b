// A list of names for an error message.
#ifndef SERVER_FORMATS_NAMES_H
#define SERVER_FORMATS_NAMES_H

#include "tensord/op.h"

// It starts zeroed. A long list ends in "...".
typedef struct {
    char text[400];
} name_list;

void name_list_add(name_list *list, const char *name);
name_list name_list_of(const td_values *values);

#endif
