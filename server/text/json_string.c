// JSON strings and their escapes.
#include "server/text/encoding.h"
#include "server/text/json_cursor.h"

static bool read_code_unit(const char *at, const char *end, uint32_t *unit) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') {
        return false;
    }
    *unit = 0;
    for (int i = 2; i < 6; i++) {
        uint32_t digit = (uint32_t)(at[i] - '0');
        uint32_t letter = (uint32_t)((at[i] | 0x20) - 'a');
        if (digit > 9 && letter > 5) {
            return false;
        }
        *unit = *unit << 4 | (digit <= 9 ? digit : letter + 10);
    }
    return true;
}

static bool read_escape(json_cursor *cursor, uint32_t *point) {
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter =
        cursor->end - cursor->at > 1 ? memchr(letters, cursor->at[1], sizeof letters - 1) : NULL;
    if (letter) {
        *point = (uint8_t)meanings[letter - letters];
        cursor->at += 2;
        return true;
    }
    if (!read_code_unit(cursor->at, cursor->end, point)) {
        return json_expected(cursor, "an escape such as \\n or \\u00e9");
    }
    if ((*point & 0xF800) == 0xD800) {
        uint32_t low;
        if (*point >= 0xDC00 || !read_code_unit(cursor->at + 6, cursor->end, &low) ||
            (low & 0xFC00) != 0xDC00) {
            return json_fail(cursor, "%.6s is half of a surrogate pair", cursor->at);
        }
        *point = 0x10000 + ((*point & 0x3FF) << 10 | (low & 0x3FF));
        cursor->at += 6;
    }
    cursor->at += 6;
    return true;
}

static bool pass_string(json_cursor *cursor, bool *has_escapes) {
    if (!json_take(cursor, "\"")) {
        return json_expected(cursor, "a string");
    }
    for (size_t steps = 1; cursor->at < cursor->end && (uint8_t)*cursor->at >= ' '; steps++) {
        uint32_t point;
        if (*cursor->at == '\\') {
            *has_escapes = true;
            if (!read_escape(cursor, &point)) {
                return false;
            }
        } else if (*cursor->at++ == '"') {
            return true;
        }
        if (steps % TEXT_STEP == 0 && !td_keep_going(cursor->context)) {
            return false;
        }
    }
    return json_expected(cursor, "the string's closing quote");
}

bool json_skip_string(json_cursor *cursor) {
    return pass_string(cursor, &(bool){false});
}

bool json_pass_string(json_cursor *cursor, json_cursor *inside, bool *has_escapes) {
    json_peek(cursor);
    *inside = *cursor;
    *has_escapes = false;
    if (!pass_string(cursor, has_escapes)) {
        return false;
    }
    inside->at++;
    inside->end = cursor->at - 1;
    return true;
}

bool json_unescape(json_cursor inside, char *out, bool allows_zero, json_text *content) {
    content->data = out;
    for (size_t steps = 1; inside.at < inside.end; steps++) {
        uint32_t point = 0;
        if (!allows_zero && json_starts_with(inside.at, inside.end, "\\u0000")) {
            return json_fail(&inside, "a string must not hold \\u0000");
        }
        if (*inside.at != '\\') {
            *out++ = *inside.at++;
        } else if (read_escape(&inside, &point)) {
            out += u8_uctomb((uint8_t *)out, point, 4);
        }
        if (steps % TEXT_STEP == 0 && !td_keep_going(inside.context)) {
            return false;
        }
    }
    content->size = (size_t)(out - content->data);
    return true;
}

bool json_read_string(json_cursor *cursor, json_text *content) {
    json_cursor inside;
    bool has_escapes;
    if (!json_pass_string(cursor, &inside, &has_escapes)) {
        return false;
    }
    *content = (json_text){inside.at, (size_t)(inside.end - inside.at)};
    if (!has_escapes) {
        return true;
    }
    char *room = td_allocate(cursor->context, content->size, 1);
    return room && json_unescape(inside, room, false, content);
}

typedef struct {
    const char *wanted;
    json_text *content;
} string_reader;

static bool read_wanted_string(json_cursor *cursor, void *state) {
    const string_reader *reader = state;
    return json_peek(cursor) == '"' ? json_read_string(cursor, reader->content)
                                    : json_expected(cursor, reader->wanted);
}

bool json_read_one_string(json_cursor *cursor, const char *wanted, json_text *content) {
    *content = (json_text){"", 0};
    return json_one_item(cursor, read_wanted_string, &(string_reader){wanted, content});
}

char *json_copy_text(td_context *context, json_text text) {
    char *copy = td_allocate(context, text.size + 1, 1);
    if (!copy || !td_copy(context, copy, text.data, text.size)) {
        return NULL;
    }
    copy[text.size] = '\0';
    return copy;
}
