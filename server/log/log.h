// The log on standard error. Any thread may call it, and none ever waits for the reader: a line that finds
// no room is dropped and counted.
#ifndef SERVER_LOG_LOG_H
#define SERVER_LOG_LOG_H

#include "tensord/error.h"

#include <stdint.h>

typedef enum { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARN, LOG_LEVEL_ERROR } log_level;
typedef enum { LOG_FORMAT_TEXT, LOG_FORMAT_JSON } log_format;

// In the order of the constants, ending in NULL.
extern const char *const log_level_names[];
extern const char *const log_format_names[];

// Texts may hold any bytes. One that is NULL or empty is left out.
typedef struct {
    const char *request_id;
    const char *method;
    const char *path;
    unsigned status;
    const char *code;
    const char *error;
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint64_t duration_ns;
} log_request_fields;

// Starts the writer thread. False, with errno set, where it cannot be made.
bool log_start(log_level level, log_format format);

// Writes what is left, but gives up after a second on a stalled reader.
void log_stop(void);

bool log_enabled(log_level level);
void log_message(log_level level, const char *format, ...) TD_PRINTF(2, 3);

// Printed at every level. In the text format the line is the message alone.
void log_always(const char *format, ...) TD_PRINTF(1, 2);

// At the level info, or error for the status 500. Below 500 the error's text needs the level debug.
void log_request(const log_request_fields *request);

// The lines lost so far.
uint64_t log_dropped(void);

#endif
