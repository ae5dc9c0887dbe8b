#include "tensord/dtype.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

const td_dtype_spelling td_dtype_spellings[TD_DTYPE_COUNT] = {
#define X(constant, name, type, least, greatest, ...) [constant] = {#name, __VA_ARGS__},
    TD_DTYPES(X)
#undef X
};

static bool spells(const char *text, size_t length, const char *name) {
    return strlen(name) == length && strncasecmp(text, name, length) == 0;
}

bool td_dtype_parse(const char *text, size_t length, td_dtype *dtype) {
    for (td_dtype each = 0; each < TD_DTYPE_COUNT; each++) {
        if (spells(text, length, td_dtype_name(each)) || spells(text, length, td_dtype_protocol_name(each))) {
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
                           td_dtype_name(each));
        }
    }
    return list;
}
