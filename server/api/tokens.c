#include "server/api/tokens.h"

#include "server/text/encoding.h"
#include "server/text/read_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r"

// Packs the tokens to the front of the text. Returns the number of the first line that is no token, or 0.
static size_t pack(char *text, size_t size, size_t *packed) {
    const char *at = text + text_mark_size(text, size);
    for (size_t line = 1; at < text + size; line++) {
        const char *token = at + strspn(at, BLANKS);
        const char *end = token;
        while (*end > ' ' && *end <= '~') {
            end++;
        }
        at = *token == '#' ? strchrnul(token, '\n') : end + strspn(end, BLANKS);
        if (at < text + size && *at != '\n') {
            return line;
        }
        at++;
        if (end > token && *token != '#') {
            memmove(text + *packed, token, (size_t)(end - token));
            *packed += (size_t)(end - token);
            text[(*packed)++] = '\0';
        }
    }
    return 0;
}

static bool load(token_list *tokens, const char *setting, const char *path, td_error *error) {
    size_t size;
    token_list loaded = {.text = read_file(path, &size)};
    if (!loaded.text) {
        td_error_set(error, TD_INVALID_ARGUMENT, "%s: cannot read %s: %s", setting, path, strerror(errno));
        return false;
    }
    size_t bad_line = pack(loaded.text, size, &loaded.size);
    if (bad_line) {
        td_error_set(error, TD_INVALID_ARGUMENT, "%s: line %zu of %s is not one token of printable ASCII",
                     setting, bad_line, path);
    } else if (loaded.size == 0) {
        td_error_set(error, TD_INVALID_ARGUMENT, "%s: %s holds no token", setting, path);
    } else {
        tokens_free(tokens);
        *tokens = loaded;
        return true;
    }
    tokens_free(&loaded);
    return false;
}

bool tokens_load(token_list *tokens, const char *path, td_error *error) {
    return load(tokens, "token_file", path, error);
}

bool tokens_load_upstream(upstream *client, const char *path, td_error *error) {
    token_list tokens = {0};
    if (!load(&tokens, "upstream_token_file", path, error)) {
        return false;
    }
    bool is_one = strlen(tokens.text) + 1 == tokens.size;
    if (!is_one) {
        td_error_set(error, TD_INVALID_ARGUMENT, "upstream_token_file: %s holds more than one token", path);
    }
    bool is_set = is_one && upstream_set_token(client, tokens.text, error);
    tokens_free(&tokens);
    return is_set;
}

void tokens_free(token_list *tokens) {
    free(tokens->text);
    *tokens = (token_list){0};
}

static bool equal_in_constant_time(const char *given, size_t given_length, const char *token, size_t length) {
    volatile size_t difference = given_length ^ length;
    for (size_t i = 0; i < given_length; i++) {
        difference |= (unsigned char)(given[i] ^ token[i % length]);
    }
    return difference == 0;
}

bool tokens_accept(const token_list *tokens, const char *authorization) {
    static const char scheme[] = "Bearer ";
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0) {
        return false;
    }
    const char *given = authorization + strlen(scheme);
    given += strspn(given, BLANKS);
    size_t given_length = strlen(given);
    while (given_length > 0 && strchr(BLANKS, given[given_length - 1])) {
        given_length--;
    }
    bool accepted = false;
    for (size_t at = 0, length; at < tokens->size; at += length + 1) {
        length = strlen(tokens->text + at);
        accepted |= equal_in_constant_time(given, given_length, tokens->text + at, length);
    }
    return accepted;
}
