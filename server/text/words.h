// Small pieces of ASCII text that several formats read.
#ifndef SERVER_TEXT_WORDS_H
#define SERVER_TEXT_WORDS_H

#include "server/text/bounds.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// In any letter case.
static inline bool text_is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

// Reads a run of digits and gives its end. NULL where there is none, or it is too long or beyond int64.
static inline const char *text_read_count(const char *start, const char *end, int64_t *count) {
    const char *at = start;
    end = text_token_end(start, end);
    for (*count = 0; at < end && isdigit((unsigned char)*at); at++) {
        if (__builtin_mul_overflow(*count, 10, count) || __builtin_add_overflow(*count, *at - '0', count)) {
            return NULL;
        }
    }
    return at > start && at - start <= TEXT_MAX_TOKEN ? at : NULL;
}

// The byte that an escape such as %2C stands for, or -1 where the terminated text does not start with one.
static inline int text_percent_escape(const char *text) {
    bool is_escape = text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
    return is_escape ? (int)strtol((const char[]){text[1], text[2], '\0'}, NULL, 16) : -1;
}

#endif
