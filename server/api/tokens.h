// Bearer tokens. No token is ever put in a message.
#ifndef SERVER_API_TOKENS_H
#define SERVER_API_TOKENS_H

#include "server/upstream/upstream.h"
#include "tensord/error.h"

#include <stddef.h>

typedef struct {
    // Tokens, each ending in a zero.
    char *text;
    size_t size;
} token_list;

// One token a line. On failure the list stays as it was.
TD_CHECKED bool tokens_load(token_list *tokens, const char *path, td_error *error);
void tokens_free(token_list *tokens);

// `authorization` is the header's value, or NULL. The time taken does not depend on how much of it is right.
bool tokens_accept(const token_list *tokens, const char *authorization);

// Gives the client the one token of such a file. On an error it keeps the one that it has.
TD_CHECKED bool tokens_load_upstream(upstream *client, const char *path, td_error *error);

#endif
