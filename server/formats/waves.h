// What the text formats share on the way out. The text's size is unknown until it is printed, so a long one
// goes in waves: pieces print side by side into slots of a scratch buffer, then move to memory of the exact
// size.
#ifndef SERVER_FORMATS_WAVES_H
#define SERVER_FORMATS_WAVES_H

#include "server/formats/reply.h"

typedef struct {
    // Prints items [begin, end) on any thread, and returns the number of bytes.
    size_t (*print)(char *out, const void *source, size_t begin, size_t end);
    const void *source;
    size_t count;
    // The most that one item takes, and what a call may write to beyond its items' room.
    size_t item_room;
    size_t slack;
} printable;

// Appends the items' text. `max_memory` sizes the scratch buffer.
TD_CHECKED bool waves_print(td_context *context, const printable *items, size_t max_memory, reply *out);

#endif
