// A list of names for an error message.
#ifndef TENSORD_NAMES_H
#define TENSORD_NAMES_H

#include "tensord/op.h"

// It starts zeroed. A long list ends in "...".
typedef struct {
    char text[400];
} td_names;

void td_names_add(td_names *list, const char *name);
td_names td_names_of(const td_values *values);

#endif
