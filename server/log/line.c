#include "server/log/line.h"

#include "server/text/json_quote.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

static void put_bytes(log_line *line, const char *text, size_t size) {
    memcpy(line->text + line->size, text, size);
    line->size += size;
}

static void put(log_line *line, const char *text) {
    put_bytes(line, text, strlen(text));
}

static void put_digits(log_line *line, uint64_t number, size_t least) {
    char digits[20];
    size_t count = 0;
    for (; number > 0 || count < least; number /= 10) {
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
    }
    put_bytes(line, digits + sizeof digits - count, count);
}

static void put_time(log_line *line) {
    static _Thread_local time_t second = -1;
    static _Thread_local char text[32];
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != second && gmtime_r(&now.tv_sec, &parts)) {
        (void)strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S.", &parts);
        second = now.tv_sec;
    }
    put(line, text);
    put_digits(line, (uint64_t)now.tv_nsec / 1000000, 3);
    put(line, "Z");
}

// The length of the character or escape that starts here, in the output of json_quote.
static size_t unit_size(const char *at) {
    unsigned char lead = (unsigned char)at[0];
    if (lead == '\\') {
        return at[1] == 'u' ? 6 : 2;
    }
    return 1U + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0);
}

static unsigned code_point(const char *at, size_t size) {
    unsigned point = (unsigned char)at[0] & (size == 1 ? 0x7FU : 0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        point = point << 6 | ((unsigned char)at[i] & 0x3FU);
    }
    return point;
}

// What JSON lets through, though it moves a terminal's cursor, ends a line or turns the text around.
static bool misleads(unsigned point) {
    return (point >= 0x7F && point <= 0x9F) || (point >= 0x2028 && point <= 0x202E) ||
           (point >= 0x2066 && point <= 0x2069);
}

static void put_escaped(log_line *line, const char *text, bool in_quotes) {
    // The bytes past the limit finish a character that straddles it.
    char quoted[JSON_QUOTED_SIZE(LOG_TEXT_LIMIT + 4)];
    const char *end = json_quote(quoted, text, strnlen(text, LOG_TEXT_LIMIT + 4)) - 1;
    const char *at = quoted + 1;
    put(line, in_quotes ? "\"" : "");
    for (size_t limit = line->size + LOG_TEXT_LIMIT, size = 0; at < end && line->size < limit; at += size) {
        size = unit_size(at);
        if (at[0] != '\\' && misleads(code_point(at, size))) {
            line->size += (size_t)snprintf(line->text + line->size, 16, "\\u%04x", code_point(at, size));
        } else if (!in_quotes && at[0] == '\\' && at[1] == '"') {
            put(line, "\"");
        } else {
            put_bytes(line, at, size);
        }
    }
    put(line, at < end ? "..." : "");
    put(line, in_quotes ? "\"" : "");
}

// Whether the text needs no quotes, escapes or cut.
static bool is_plain(const char *text) {
    for (size_t i = 0; text[i]; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (i == LOG_TEXT_LIMIT || byte <= ' ' || byte > '~' || byte == '"' || byte == '\\' || byte == '=') {
            return false;
        }
    }
    return true;
}

static void put_key(log_line *line, const char *key) {
    bool json = line->format == LOG_FORMAT_JSON;
    put(line, json ? ",\"" : " ");
    put(line, key);
    put(line, json ? "\":" : "=");
}

void log_line_begin(log_line *line, log_format style, log_level level, bool bare, const char *message) {
    bool json = style == LOG_FORMAT_JSON;
    line->format = style;
    line->size = 0;
    if (json || !bare) {
        put(line, json ? "{\"time\":\"" : "");
        put_time(line);
        put(line, json ? "\",\"level\":\"" : " ");
        put(line, log_level_names[level]);
        put(line, json ? "\",\"message\":" : " ");
    }
    put_escaped(line, message, json);
}

void log_line_text(log_line *line, const char *key, const char *text) {
    if (!text || !text[0]) {
        return;
    }
    put_key(line, key);
    if (line->format == LOG_FORMAT_TEXT && is_plain(text)) {
        put(line, text);
    } else {
        put_escaped(line, text, true);
    }
}

void log_line_count(log_line *line, const char *key, uint64_t count) {
    put_key(line, key);
    put_digits(line, count, 1);
}

void log_line_thousandths(log_line *line, const char *key, uint64_t thousandths) {
    log_line_count(line, key, thousandths / 1000);
    put(line, ".");
    put_digits(line, thousandths % 1000, 3);
}

void log_line_end(log_line *line) {
    put(line, line->format == LOG_FORMAT_JSON ? "}\n" : "\n");
}
