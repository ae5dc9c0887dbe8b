// The element types: one table of their facts, and sets of them.
#ifndef TENSORD_DTYPE_H
#define TENSORD_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A dtype is one row, in the list of its kind. The sets below and the code that reads, converts and prints
// elements are made from the rows, so a function that a new row needs and lacks is a compile error.
//
// X(constant, name, storage type, least value, greatest value, the inference protocol's name,
//   safetensors' name, NumPy's descr, NumPy's letter)
// Only bool and the integers give a range. A name is NULL where the format cannot hold the dtype.
#define TD_BOOL_DTYPES(X) X(TD_BOOL, bool, uint8_t, 0, 1, "BOOL", "BOOL", "|b1", '?')
#define TD_SIGNED_DTYPES(X)                                                                                  \
    X(TD_INT8, int8, int8_t, INT8_MIN, INT8_MAX, "INT8", "I8", "|i1", 'b')                                   \
    X(TD_INT16, int16, int16_t, INT16_MIN, INT16_MAX, "INT16", "I16", "<i2", 'h')                            \
    X(TD_INT32, int32, int32_t, INT32_MIN, INT32_MAX, "INT32", "I32", "<i4", 'i')                            \
    X(TD_INT64, int64, int64_t, INT64_MIN, INT64_MAX, "INT64", "I64", "<i8", 'q')
#define TD_UNSIGNED_DTYPES(X)                                                                                \
    X(TD_UINT8, uint8, uint8_t, 0, UINT8_MAX, "UINT8", "U8", "|u1", 'B')                                     \
    X(TD_UINT16, uint16, uint16_t, 0, UINT16_MAX, "UINT16", "U16", "<u2", 'H')                               \
    X(TD_UINT32, uint32, uint32_t, 0, UINT32_MAX, "UINT32", "U32", "<u4", 'I')                               \
    X(TD_UINT64, uint64, uint64_t, 0, UINT64_MAX, "UINT64", "U64", "<u8", 'Q')
#define TD_FLOAT_DTYPES(X)                                                                                   \
    X(TD_FLOAT16, float16, uint16_t, 0, 0, "FP16", "F16", "<f2", 'e')                                        \
    X(TD_BFLOAT16, bfloat16, uint16_t, 0, 0, "BF16", "BF16", NULL, 0)                                        \
    X(TD_FLOAT32, float32, float, 0, 0, "FP32", "F32", "<f4", 'f')                                           \
    X(TD_FLOAT64, float64, double, 0, 0, "FP64", "F64", "<f8", 'd')
// An element points to a td_string; see strings.h.
#define TD_STRING_DTYPES(X) X(TD_STRING, string, const void *, 0, 0, "BYTES", NULL, NULL, 0)

#define TD_INTEGER_DTYPES(X) TD_SIGNED_DTYPES(X) TD_UNSIGNED_DTYPES(X)
#define TD_WHOLE_DTYPES(X) TD_BOOL_DTYPES(X) TD_INTEGER_DTYPES(X)
#define TD_DTYPES(X) TD_WHOLE_DTYPES(X) TD_FLOAT_DTYPES(X) TD_STRING_DTYPES(X)

typedef enum {
#define X(constant, ...) constant,
    TD_DTYPES(X)
#undef X
        TD_DTYPE_COUNT
} td_dtype;

typedef uint32_t td_dtype_set;
#define TD_SET(dtype) (1U << (dtype))

enum {
#define X(constant, ...) | TD_SET(constant)
    TD_SIGNED = 0 TD_SIGNED_DTYPES(X),
    TD_UNSIGNED = 0 TD_UNSIGNED_DTYPES(X),
    TD_FLOATS = 0 TD_FLOAT_DTYPES(X),
#undef X
    TD_HALVES = TD_SET(TD_FLOAT16) | TD_SET(TD_BFLOAT16),
    TD_INTEGERS = TD_SIGNED | TD_UNSIGNED,
    TD_WHOLE = TD_INTEGERS | TD_SET(TD_BOOL),
    TD_NUMBERS = TD_INTEGERS | TD_FLOATS,
    // The numbers and bool.
    TD_NUMERIC = TD_WHOLE | TD_FLOATS,
    TD_ALL_DTYPES = TD_SET(TD_DTYPE_COUNT) - 1,
};

// Stands beside a table or a switch that is written out for each numeric dtype, so that a new one stops the
// build there until it has its entry.
#define TD_WRITTEN_FOR_DTYPES(count)                                                                         \
    _Static_assert(TD_NUMERIC == (1 << (count)) - 1, "a new numeric dtype needs an entry in this file")

static inline bool td_dtype_in(td_dtype dtype, td_dtype_set set) {
    return (TD_SET(dtype) & set) != 0;
}

// This and the next are inline, so that loops for one dtype get a constant.
static inline size_t td_dtype_size(td_dtype dtype) {
#define X(constant, name, type, ...) [constant] = sizeof(type),
    static const uint8_t sizes[] = {TD_DTYPES(X)};
#undef X
    return sizes[dtype];
}

// The greatest value of a dtype in TD_WHOLE.
static inline uint64_t td_dtype_greatest(td_dtype dtype) {
#define X(constant, name, type, least, greatest, ...) [constant] = (greatest),
    static const uint64_t values[] = {TD_DTYPES(X)};
#undef X
    return values[dtype];
}

typedef struct {
    const char *name;
    const char *protocol;
    const char *safetensors;
    const char *numpy;
    char numpy_letter;
} td_dtype_spelling;

extern const td_dtype_spelling td_dtype_spellings[TD_DTYPE_COUNT];

static inline const char *td_dtype_name(td_dtype dtype) {
    return td_dtype_spellings[dtype].name;
}

static inline const char *td_dtype_protocol_name(td_dtype dtype) {
    return td_dtype_spellings[dtype].protocol;
}

// Takes tensord's name or the inference protocol's, in any letter case.
bool td_dtype_parse(const char *text, size_t length, td_dtype *dtype);

typedef struct {
    char text[160];
} td_dtype_list;

// "int8, int16 or int32", for messages.
td_dtype_list td_dtype_set_text(td_dtype_set set);

#endif
