// One line of the log, in either format. Whatever bytes go in, it stays one line of printable UTF-8.
#ifndef SERVER_LOG_LINE_H
#define SERVER_LOG_LINE_H

#include "server/log/log.h"

#include <stddef.h>

// A text is cut after this many bytes, counted once it is escaped.
#define LOG_TEXT_LIMIT 1024
#define LOG_MOST_FIELDS 10

typedef struct {
    log_format format;
    size_t size;
    // Room for the heading and LOG_MOST_FIELDS fields with short keys.
    char text[(LOG_MOST_FIELDS + 1) * (LOG_TEXT_LIMIT + 128)];
} log_line;

// With `bare`, the text format leaves out the time and the level.
void log_line_begin(log_line *line, log_format style, log_level level, bool bare, const char *message);

// Adds nothing for a NULL or empty text.
void log_line_text(log_line *line, const char *key, const char *text);
void log_line_count(log_line *line, const char *key, uint64_t count);
void log_line_thousandths(log_line *line, const char *key, uint64_t thousandths);
void log_line_end(log_line *line);

#endif
