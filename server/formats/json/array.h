// Tensor data in JSON: a number or nested lists of numbers, read in two passes. The first finds the end, the
// shape and the kind of the numbers. The second checks the syntax and converts, a piece to a core.
#ifndef SERVER_FORMATS_JSON_ARRAY_H
#define SERVER_FORMATS_JSON_ARRAY_H

#include "server/text/element.h"
#include "server/text/json_cursor.h"
#include "tensord/op.h"

// The length of an axis that the first pass could not measure, which happens only in faulty text.
#define JSON_UNKNOWN_LENGTH INT64_MAX

// Where a piece starts: just after a comma.
typedef struct {
    const char *at;
    size_t element;
} json_split;

typedef struct {
    // At the first byte.
    json_cursor source;
    size_t size;
    td_dtype suggested;
    // The innermost lists are empty. Each counts as one element with no text, so `shape` ends in 1.
    bool is_empty;
    int rank;
    int64_t shape[TD_MAX_RANK];
    // For every piece but the first.
    json_split *splits;
    size_t split_count;
    // For strings: room enough for those that cannot be borrowed from the text.
    size_t copied_size;
} json_array;

// The first pass, which moves the cursor past the data. It may leave faults for the second to find.
TD_CHECKED bool json_array_survey(json_cursor *cursor, const char *name, json_array *array);

// The second pass, with nothing stored.
TD_CHECKED bool json_array_check(td_context *context, const json_array *array, const char *name);

// The second pass, into room for the suggested dtype. False, with no error, at any fault. For a single piece.
bool json_array_try(const json_array *array, void *data);

// The second pass. `tensor` is described with as many elements as the array has, and gets its data.
// A value that the dtype cannot hold is TD_INVALID_ARGUMENT unless the text itself declared the dtype.
TD_CHECKED bool json_array_read(td_context *context, const json_array *array, const char *name, bool declared,
                                td_tensor *tensor);

// Whether {"b64":"..."} comes next.
bool json_starts_base64(json_cursor cursor);

// Whether the data is strings, which it is unless a number comes before any string that is not NaN or an
// infinity. The cursor is at the first element, within `depth` lists.
bool json_holds_strings(json_cursor cursor, int depth);

// The two passes for strings, which json_array_survey and json_array_read call. The array has its rank.
TD_CHECKED bool json_strings_survey(json_cursor *cursor, const char *name, json_array *array);
TD_CHECKED bool json_strings_read(td_context *context, const json_array *array, const char *name,
                                  bool declared, td_tensor *tensor);

// Makes the array a value's tensor, or its literal where `dtype` is NULL. `declared` gives only a rank and a
// shape, and may be NULL. A literal borrows the text.
TD_CHECKED bool json_array_to_value(const json_array *array, const td_dtype *dtype, const td_tensor *declared,
                                    td_value *value);

// Reads a number, nested lists or a tensor object into a value that has its name.
TD_CHECKED bool json_read_tensor(json_cursor *cursor, td_value *value);

// Whether a string that is no number comes next, alone or as the first of a list.
bool json_starts_word(json_cursor cursor);

// As json_read_tensor, but a string, or a list of one string, is a word.
TD_CHECKED bool json_read_argument(json_cursor *cursor, td_value *value);
TD_CHECKED bool json_keep_word(td_context *context, json_text text, td_value *value);

// Reads elements that are set apart by commas and have no brackets.
TD_CHECKED bool json_read_bare_list(td_context *context, json_text text, td_value *value);

// The text of a lone number or boolean that json_add_text_value has added. Empty for any other value.
json_text json_lone_text(const td_value *value);

// Sets only `rank` and `shape`.
TD_CHECKED bool json_read_shape(json_cursor *cursor, const char *name, td_tensor *declared);

// A value's name, as a copy that the scope holds. An empty or overlong one is TD_INVALID_ARGUMENT.
TD_CHECKED char *json_copy_name(td_context *context, json_text name);

// What messages call a tensor, which may be nameless.
static inline const char *json_label(const char *name) {
    return name[0] ? name : "the tensor";
}

typedef struct {
    char text[80 + sizeof(td_shape_text)];
} json_place;

// "x[1,2]": the list or element that the first `axes` coordinates lead to.
json_place json_place_of(const char *name, int axes, const int64_t *position);

typedef enum {
    JSON_SOUND,
    JSON_WANTS_OPEN,
    JSON_WANTS_CLOSE,
    JSON_WANTS_COMMA,
    JSON_WANTS_ELEMENT,
    JSON_BAD_VALUE,
} json_fault_kind;

// Where the second pass stopped: within the list on `axis`, or before it for JSON_WANTS_OPEN.
typedef struct {
    json_fault_kind kind;
    const char *at;
    int axis;
    int64_t position[TD_MAX_RANK];
} json_fault;

// Both set the error and give false.
bool json_report_syntax(td_context *context, const json_array *array, const char *name,
                        const json_fault *fault);
bool json_report_value(td_context *context, const json_array *array, const char *name,
                       const json_fault *fault, td_dtype dtype, bool declared);

#endif
