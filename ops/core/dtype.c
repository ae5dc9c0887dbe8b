#include "tensord/dtype.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    const char *protocol_name;
    size_t size;
} dtypes[] = {
#define X(constant, name, protocol_name, type) [constant] = {name, protocol_name, sizeof(type)},
    TD_DTYPES(X)
#undef X
};

size_t td_dtype_size(td_dtype dtype) {
    return dtypes[dtype].size;
}

const char *td_dtype_name(td_dtype dtype) {
    return dtypes[dtype].name;
}

const char *td_dtype_protocol_name(td_dtype dtype) {
    return dtypes[dtype].protocol_name;
}

static bool spells(const char *text, size_t length, const char *name) {
    return strlen(name) == length && strncasecmp(text, name, length) == 0;
}

bool td_dtype_parse(const char *text, size_t length, td_dtype *dtype) {
    for (td_dtype each = 0; each < TD_DTYPE_COUNT; each++) {
        if (spells(text, length, dtypes[each].name) || spells(text, length, dtypes[each].protocol_name)) {
            *dtype = each;
            return true;
        }
    }
    return false;
}

td_dtype_list td_dtype_set_text(td_dtype_set set) {
    td_dtype_list list = {{0}};
    for (td_dtype each = 0; each < TD_DTYPE_COUNT; each++) {
        if (td_dtype_in(each, set)) {
            size_t used = strlen(list.text);
            const char *separator = set >> (each + 1) ? ", " : " or ";
            (void)snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? separator : "",
                           dtypes[each].name);
        }
    }
    return list;
}
