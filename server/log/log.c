#include "server/log/log.h"

#include "server/log/writer.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

const char *const log_level_names[] = {"debug", "info", "warn", "error", NULL};
const char *const log_format_names[] = {"text", "json", NULL};

static _Atomic log_level least_level = LOG_LEVEL_INFO;
static _Atomic log_format chosen_format = LOG_FORMAT_TEXT;

static void make_loss_notice(log_line *line, uint64_t lost) {
    char message[96];
    (void)snprintf(message, sizeof message,
                   "dropped %" PRIu64 " log lines because standard error did not take them", lost);
    log_line_begin(line, chosen_format, LOG_LEVEL_WARN, false, message);
    log_line_end(line);
}

bool log_start(log_level level, log_format format) {
    least_level = level;
    chosen_format = format;
    return log_writer_start(make_loss_notice);
}

void log_stop(void) {
    log_writer_stop();
}

bool log_enabled(log_level level) {
    return level >= least_level;
}

uint64_t log_dropped(void) {
    return log_writer_lost();
}

TD_PRINTF(3, 0) static void add_message(log_level level, bool bare, const char *format, va_list arguments) {
    // Longer than a line keeps, so that the line sees the cut and marks it.
    char message[LOG_TEXT_LIMIT + 8];
    (void)vsnprintf(message, sizeof message, format, arguments);
    log_line line;
    log_line_begin(&line, chosen_format, level, bare, message);
    log_line_end(&line);
    log_writer_add(&line);
}

void log_message(log_level level, const char *format, ...) {
    if (!log_enabled(level)) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    add_message(level, false, format, arguments);
    va_end(arguments);
}

void log_always(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_message(LOG_LEVEL_INFO, true, format, arguments);
    va_end(arguments);
}

void log_request(const log_request_fields *request) {
    log_level level = request->status == 500 ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO;
    if (!log_enabled(level)) {
        return;
    }
    log_line line;
    log_line_begin(&line, chosen_format, level, false, "request");
    log_line_text(&line, "request_id", request->request_id);
    log_line_text(&line, "method", request->method);
    log_line_text(&line, "path", request->path);
    log_line_count(&line, "status", request->status);
    log_line_count(&line, "bytes_in", request->bytes_in);
    log_line_count(&line, "bytes_out", request->bytes_out);
    log_line_thousandths(&line, "duration_ms", request->duration_ns / 1000);
    log_line_text(&line, "code", request->code);
    // The text of a caller's error may quote the tensors, which are not the log's to keep.
    if (request->status >= 500 || log_enabled(LOG_LEVEL_DEBUG)) {
        log_line_text(&line, "error", request->error);
    }
    log_line_end(&line);
    log_writer_add(&line);
}
