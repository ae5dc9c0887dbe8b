// The errors that a caller can see.
#ifndef TENSORD_ERROR_H
#define TENSORD_ERROR_H

#include <stdarg.h>
#include <stdbool.h>

// X(constant, HTTP status, code)
#define TD_ERRORS(X)                                                                                         \
    X(TD_OK, 200, "ok")                                                                                      \
    X(TD_MALFORMED_BODY, 400, "malformed_body")                                                              \
    X(TD_INVALID_ARGUMENT, 400, "invalid_argument")                                                          \
    X(TD_UNAUTHORIZED, 401, "unauthorized")                                                                  \
    X(TD_FORBIDDEN, 403, "forbidden")                                                                        \
    X(TD_NOT_FOUND, 404, "not_found")                                                                        \
    X(TD_METHOD_NOT_ALLOWED, 405, "method_not_allowed")                                                      \
    X(TD_NOT_ACCEPTABLE, 406, "not_acceptable")                                                              \
    X(TD_TOO_LARGE, 413, "too_large")                                                                        \
    X(TD_UNSUPPORTED_FORMAT, 415, "unsupported_format")                                                      \
    X(TD_INTERNAL, 500, "internal")                                                                          \
    X(TD_UPSTREAM_FAILED, 502, "upstream_failed")                                                            \
    X(TD_OVERLOADED, 503, "overloaded")                                                                      \
    X(TD_SHUTTING_DOWN, 503, "shutting_down")                                                                \
    X(TD_DEADLINE_EXCEEDED, 504, "deadline_exceeded")

typedef enum {
#define X(constant, status, code) constant,
    TD_ERRORS(X)
#undef X
        TD_CODE_COUNT
} td_code;

typedef struct {
    td_code code;
    char message[768];
} td_error;

#define TD_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define TD_CHECKED __attribute__((warn_unused_result))

unsigned td_code_status(td_code code);
const char *td_code_name(td_code code);

// The first error stays: it is the cause, and later ones are its echoes.
void td_error_set(td_error *error, td_code code, const char *format, ...) TD_PRINTF(3, 4);

// Puts "<text>: " before the message, to say where the error arose.
void td_error_prefix(td_error *error, const char *format, ...) TD_PRINTF(2, 3);

// Puts the text after the message, to name a way out.
void td_error_append(td_error *error, const char *format, ...) TD_PRINTF(2, 3);

#endif
