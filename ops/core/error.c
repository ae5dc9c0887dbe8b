#include "tensord/error.h"

#include <stdio.h>
#include <string.h>

static const struct {
    unsigned status;
    const char *name;
} codes[] = {
#define X(constant, status, code) [constant] = {status, code},
    TD_ERRORS(X)
#undef X
};

unsigned td_code_status(td_code code) {
    return codes[code].status;
}

const char *td_code_name(td_code code) {
    return codes[code].name;
}

void td_error_set(td_error *error, td_code code, const char *format, ...) {
    if (error->code != TD_OK) {
        return;
    }
    error->code = code;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void td_error_prefix(td_error *error, const char *format, ...) {
    char place[160];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);

    td_error inner = *error;
    error->code = TD_OK;
    td_error_set(error, inner.code, "%s: %s", place, inner.message);
}

void td_error_append(td_error *error, const char *format, ...) {
    size_t length = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message + length, sizeof error->message - length, format, arguments);
    va_end(arguments);
}
