// A setting's value from text, and back.
#include "server/settings/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

_Static_assert(sizeof(simd_mode) == sizeof(unsigned) && sizeof(log_level) == sizeof(unsigned) &&
                   sizeof(log_format) == sizeof(unsigned) && sizeof(upstream_format) == sizeof(unsigned),
               "a word's index is stored as an unsigned");

typedef struct {
    const char *name;
    uint64_t scale;
} unit;

// Largest first, down to a scale of 1.
static const unit *const units_of[] = {
    [SETTING_COUNT] = (const unit[]){{"", 1}, {0}},
    [SETTING_SIZE] =
        (const unit[]){{"T", 1ULL << 40}, {"G", 1U << 30}, {"M", 1U << 20}, {"K", 1U << 10}, {"", 1}, {0}},
    [SETTING_TIME] = (const unit[]){{"h", 3600000}, {"m", 60000}, {"s", 1000}, {"ms", 1}, {0}},
};

static const char *const wanted[] = {
    [SETTING_COUNT] = "a whole number",
    [SETTING_SIZE] = "a size such as 65536, 64K, 256M or 2G",
    [SETTING_TIME] = "a time with its unit, such as 500ms, 30s or 2m",
};

// The scale of the unit, or 0 where it is none.
static uint64_t read_unit(setting_kind kind, const char *text) {
    for (const unit *each = units_of[kind]; each->name; each++) {
        size_t length = strlen(each->name);
        if (strncasecmp(text, each->name, length) != 0) {
            continue;
        }
        const char *rest = text + length;
        if (kind == SETTING_SIZE) {
            rest += length > 0 && tolower((unsigned char)*rest) == 'i';
            rest += tolower((unsigned char)*rest) == 'b';
        }
        if (*rest == '\0') {
            return each->scale;
        }
    }
    return 0;
}

// Reads "12", "1.5G" or "30 s". A number beyond 64 bits gives UINT64_MAX, which no range holds.
static bool read_quantity(setting_kind kind, const char *text, uint64_t *value) {
    if (!isdigit((unsigned char)*text)) {
        return false;
    }
    char *at = NULL;
    uint64_t whole = strtoull(text, &at, 10);
    uint64_t fraction = 0;
    uint64_t divisor = 1;
    if (at[0] == '.' && isdigit((unsigned char)at[1])) {
        // Six digits, so that the fraction times any scale fits.
        for (at++; isdigit((unsigned char)*at) && divisor < 1000000; at++, divisor *= 10) {
            fraction = fraction * 10 + (uint64_t)(*at - '0');
        }
    }
    uint64_t scale = whole == 0 && fraction == 0 && !*at ? 1 : read_unit(kind, at + strspn(at, " "));
    bool may_round = kind == SETTING_SIZE && scale > 1;
    if (scale == 0 || (!may_round && fraction * scale % divisor != 0)) {
        return false;
    }
    if (__builtin_mul_overflow(whole, scale, value) ||
        __builtin_add_overflow(*value, fraction * scale / divisor, value)) {
        *value = UINT64_MAX;
    }
    return true;
}

static setting_text show_quantity(setting_kind kind, uint64_t value) {
    setting_text shown = {"0"};
    const unit *each = units_of[kind];
    while (value % each->scale != 0) {
        each++;
    }
    if (value > 0) {
        (void)snprintf(shown.text, sizeof shown.text, "%" PRIu64 "%s", value / each->scale, each->name);
    }
    return shown;
}

static bool assign_quantity(void *field, const setting *row, const char *text, const char *source) {
    uint64_t value = 0;
    if (!read_quantity(row->kind, text, &value)) {
        return settings_fail("%s must be %s, not \"%s\"", source, wanted[row->kind], text);
    }
    if (value < row->least || value > row->most) {
        return settings_fail("%s must be from %s to %s, not %s", source,
                             show_quantity(row->kind, row->least).text,
                             show_quantity(row->kind, row->most).text, text);
    }
    *(uint64_t *)field = value;
    return true;
}

static bool assign_word(void *field, const setting *row, const char *text, const char *source) {
    for (unsigned i = 0; row->words[i]; i++) {
        if (strcasecmp(text, row->words[i]) == 0) {
            memcpy(field, &i, sizeof i);
            return true;
        }
    }
    return settings_fail("%s must be one of %s, not \"%s\"", source, setting_choices(row).text, text);
}

static bool is_made_of(const char *text, size_t length, const char *punctuation) {
    for (size_t i = 0; i < length; i++) {
        if (!isalnum((unsigned char)text[i]) && !strchr(punctuation, text[i])) {
            return false;
        }
    }
    return length > 0;
}

// An IPv6 address has two colons or more, so a lone one comes before a port.
static bool is_host(const char *text, size_t length) {
    const char *colon = strchr(text, ':');
    return is_made_of(text, length, ".-_:%") && (!colon || colon != strrchr(text, ':'));
}

// Browsers compare it letter for letter, so one with a path or a final slash would never match.
static bool is_origin(const char *text) {
    const char *mark = strstr(text, "://");
    return strcmp(text, "*") == 0 || (mark && is_made_of(text, (size_t)(mark - text), "+-.") &&
                                      is_made_of(mark + 3, strlen(mark + 3), ".-_:[]"));
}

// The text is never quoted, since it may hold a password.
static bool check_base_url(const char *text, const char *source) {
    if (strchr(text, '@')) {
        return settings_fail("%s may hold no user or password; upstream_token_file gives a token", source);
    }
    size_t start = strncasecmp(text, "http://", 7) == 0 ? 7 : strncasecmp(text, "https://", 8) == 0 ? 8 : 0;
    if (start == 0 || text[start] == '/' || !is_made_of(text + start, strlen(text + start), ".-_~:[]%/+=,")) {
        return settings_fail("%s must be an http or https URL with no query, such as http://127.0.0.1:8001",
                             source);
    }
    return true;
}

static bool assign_text(char **field, const setting *row, const char *text, const char *source) {
    size_t length = strlen(text);
    if (length == 0) {
        return settings_fail("%s is empty; give it a value or leave it out", source);
    }
    size_t bracket = row->kind == SETTING_HOST && text[0] == '[' && text[length - 1] == ']';
    length -= 2 * bracket;
    if (row->kind == SETTING_HOST && !is_host(text + bracket, length)) {
        return settings_fail(
            "%s must be an address with no scheme or port, such as 0.0.0.0 or ::1, not \"%s\"", source, text);
    }
    if (row->kind == SETTING_ORIGIN && !is_origin(text)) {
        return settings_fail("%s must be * or one origin with no path or final slash, such as "
                             "https://app.example.com, not \"%s\"",
                             source, text);
    }
    if (row->kind == SETTING_URL && !check_base_url(text, source)) {
        return false;
    }
    size_t slash = text[0] == '/';
    if (row->kind == SETTING_KEY_PREFIX && !is_made_of(text + slash, length - slash, ".-_")) {
        return settings_fail(
            "%s must be the start of a key, such as /tensord-, with only letters, digits and "
            ".-_ after the slash, not \"%s\"",
            source, text);
    }
    free(*field);
    *field = strndup(text + bracket, length);
    return *field || settings_fail("out of memory");
}

bool setting_assign(settings *loaded, const setting *row, const char *text, const char *source) {
    void *field = (char *)loaded + row->offset;
    if (setting_is_text(row)) {
        return assign_text(field, row, text, source);
    }
    return row->kind == SETTING_WORD ? assign_word(field, row, text, source)
                                     : assign_quantity(field, row, text, source);
}

void setting_clear_text(settings *loaded, const setting *row) {
    char **field = (void *)((char *)loaded + row->offset);
    free(*field);
    *field = NULL;
}

const char *setting_show(const settings *loaded, const setting *row, setting_text *room) {
    const void *field = (const char *)loaded + row->offset;
    if (setting_is_text(row)) {
        return *(const char *const *)field;
    }
    if (row->kind == SETTING_WORD) {
        return row->words[*(const unsigned *)field];
    }
    *room = show_quantity(row->kind, *(const uint64_t *)field);
    return room->text;
}
