// A part's headers.
#include "server/call/multipart/part.h"
#include "server/text/words.h"

#include <strings.h>

#define MAX_HEADERS_SIZE 8192
// Every name is compared with every other, so their length must be bounded.
#define MAX_NAME_SIZE 255

static char *trimmed(char *text) {
    text += strspn(text, " \t");
    for (size_t end = strlen(text); end > 0 && strchr(" \t\r", text[end - 1]); end--) {
        text[end - 1] = '\0';
    }
    return text;
}

// Go escapes a backslash and browsers do not, so one is kept unless it precedes a quote or another.
static char *take_quoted(char **list) {
    char *value = *list + 1;
    char *out = value;
    char *in = value;
    while (*in && *in != '"') {
        in += in[0] == '\\' && (in[1] == '"' || in[1] == '\\');
        *out++ = *in++;
    }
    *list = *in ? in + 1 : NULL;
    *out = '\0';
    return value;
}

bool part_next_parameter(char **list, const char **key, char **value) {
    while (*list) {
        char *start = *list;
        bool has_value = start[strcspn(start, "=;")] == '=';
        *key = trimmed(strsep(list, "=;"));
        if (has_value && *list) {
            *list += strspn(*list, " \t");
            *value = **list == '"' ? take_quoted(list) : trimmed(strsep(list, ";"));
            return true;
        }
    }
    return false;
}

// Browsers and curl escape quotes and line endings, and leave any other percent sign as it is.
static char *unescaped(char *text, bool escapes_all) {
    char *out = text;
    for (const char *in = text; *in; in++) {
        int byte = text_percent_escape(in);
        if (byte > 0 && (escapes_all || byte == '"' || byte == '\r' || byte == '\n')) {
            *out++ = (char)byte;
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return text;
}

static void read_disposition(char *list, form_part *part) {
    const char *key;
    char *value;
    while (part_next_parameter(&list, &key, &value)) {
        if (strcasecmp(key, "name") == 0 && !part->name) {
            part->name = unescaped(value, false);
        } else if (strcasecmp(key, "name*") == 0 && strrchr(value, '\'')) {
            part->name = unescaped(strrchr(value, '\'') + 1, true);
        } else if (strcasecmp(key, "filename") == 0 || strcasecmp(key, "filename*") == 0) {
            part->filename = value;
        }
    }
}

static bool check_transfer_encoding(td_context *context, const char *value) {
    return strcasecmp(value, "binary") == 0 || strcasecmp(value, "8bit") == 0 ||
           strcasecmp(value, "7bit") == 0 ||
           td_fail(context, TD_UNSUPPORTED_FORMAT,
                   "Content-Transfer-Encoding \"%.64s\" is not read; send the bytes as they are", value);
}

static bool read_header(td_context *context, char *line, form_part *part) {
    const char *name = trimmed(strsep(&line, ":"));
    if (!line) {
        return td_fail(context, TD_MALFORMED_BODY, "the header \"%.64s\" has no colon", name);
    }
    char *value = trimmed(line);
    if (strcasecmp(name, "Content-Disposition") == 0) {
        read_disposition(value, part);
    }
    for (size_t i = 0; i < CALL_HEADER_COUNT; i++) {
        if (strcasecmp(name, call_header_names[i]) == 0) {
            part->headers[i] = value;
        }
    }
    return strcasecmp(name, "Content-Transfer-Encoding") != 0 || check_transfer_encoding(context, value);
}

// A line that starts with a blank continues the one before.
static void unfold(char *text) {
    for (char *at = strchr(text, '\n'); at; at = strchr(at + 1, '\n')) {
        if (at > text && (at[1] == ' ' || at[1] == '\t')) {
            at[0] = ' ';
            at[-(at[-1] == '\r')] = ' ';
        }
    }
}

// The size of the header lines with their endings, or SIZE_MAX. A part with no content needs no blank line.
static size_t measure_headers(byte_span bytes, const char *newline) {
    size_t limit = TD_MIN(bytes.size, MAX_HEADERS_SIZE);
    size_t size = 0;
    while (size < bytes.size && !span_starts_with(span_from(bytes, size), newline)) {
        const uint8_t *end = memchr(bytes.data + size, '\n', limit - size);
        if (!end) {
            return SIZE_MAX;
        }
        size = (size_t)(end + 1 - bytes.data);
    }
    return memchr(bytes.data, '\0', size) ? SIZE_MAX : size;
}

static bool check_name(td_context *context, const char *name) {
    if (!name || !*name) {
        return td_fail(
            context, TD_MALFORMED_BODY,
            "it has no name; it needs a header such as Content-Disposition: form-data; name=\"x\"");
    }
    return strlen(name) <= MAX_NAME_SIZE ||
           td_invalid(context, "its name has %zu bytes, but must have 1 to %d", strlen(name), MAX_NAME_SIZE);
}

bool part_read(td_context *context, byte_span bytes, const char *newline, form_part *part) {
    size_t size = measure_headers(bytes, newline);
    if (size == SIZE_MAX) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "its headers must be text, and end in a blank line within %d bytes", MAX_HEADERS_SIZE);
    }
    part->content = span_from(bytes, TD_MIN(size + strlen(newline), bytes.size));
    char *text = td_copy_text(context, (const char *)bytes.data, size);
    if (!text) {
        return false;
    }
    unfold(text);
    while (text && *text) {
        if (!read_header(context, strsep(&text, "\n"), part)) {
            return false;
        }
    }
    return check_name(context, part->name);
}
