// Protobuf messages, decoded into structs that borrow the file's bytes.
#ifndef SERVER_CATALOGUE_ONNX_WIRE_H
#define SERVER_CATALOGUE_ONNX_WIRE_H

#include "server/formats/format.h"
#include "tensord/strings.h"

typedef struct {
    td_context *context;
    byte_span file;
} wire_source;

#define WIRE_LIST(type)                                                                                      \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count;                                                                                        \
    }

// How a field is stored in its message's struct.
typedef enum {
    WIRE_INTEGER, // as int64_t
    WIRE_ONE,     // as a struct of its schema
    WIRE_MANY,    // appended to a WIRE_LIST of those
} wire_storage;

typedef struct {
    uint32_t number;
    wire_storage storage;
    size_t offset;
    const struct wire_schema *schema;
} wire_rule;

// Every struct starts with a td_string of the bytes that it came from, whose data is NULL where the field is
// absent. So a schema without rules reads a string.
typedef struct wire_schema {
    size_t size;
    // They end in a rule with the number 0. Other fields are skipped.
    const wire_rule *rules;
    // For a name: the most bytes that it may have. Else 0.
    size_t longest;
} wire_schema;

// Fills a zeroed struct. Its messages may lie `depth` levels within each other.
TD_CHECKED bool wire_decode(const wire_source *source, td_string message, const wire_schema *schema,
                            int depth, void *decoded);

typedef enum { WIRE_VARINT, WIRE_FIXED32, WIRE_FIXED64, WIRE_STRING } wire_encoding;

// The elements of one repeated field, packed or not, which are left in the file until they are needed.
typedef struct {
    td_string message;
    uint32_t number;
    wire_encoding encoding;
} wire_array;

// `run` is set to the elements where they are one stretch of little-endian numbers, and else to NULL.
TD_CHECKED bool wire_measure(const wire_source *source, wire_array array, size_t *count, const char **run);

// Stores the low `width` bytes of each number, or a td_string for each string. `items` has room for all.
TD_CHECKED bool wire_store(const wire_source *source, wire_array array, size_t width, void *items);

// Sets TD_MALFORMED_BODY, with the place of `at` in the file, and gives false.
bool wire_fail(const wire_source *source, const char *at, const char *problem, ...) TD_PRINTF(3, 4);

static inline bool wire_text_is(td_string text, const char *word) {
    return text.size == strlen(word) && (text.size == 0 || memcmp(text.data, word, text.size) == 0);
}

// The arguments of "%.*s".
#define WIRE_SHOWN(text) (int)TD_MIN((text).size, 64), (text).data ? (text).data : ""

#endif
