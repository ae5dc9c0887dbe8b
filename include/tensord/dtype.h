// The element types, and sets of them.
#ifndef TENSORD_DTYPE_H
#define TENSORD_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// X(constant, name, the inference protocol's name, storage type)
#define TD_DTYPES(X)                                                                                         \
    X(TD_BOOL, "bool", "BOOL", uint8_t)                                                                      \
    X(TD_INT8, "int8", "INT8", int8_t)                                                                       \
    X(TD_INT16, "int16", "INT16", int16_t)                                                                   \
    X(TD_INT32, "int32", "INT32", int32_t)                                                                   \
    X(TD_INT64, "int64", "INT64", int64_t)                                                                   \
    X(TD_UINT8, "uint8", "UINT8", uint8_t)                                                                   \
    X(TD_UINT16, "uint16", "UINT16", uint16_t)                                                               \
    X(TD_UINT32, "uint32", "UINT32", uint32_t)                                                               \
    X(TD_UINT64, "uint64", "UINT64", uint64_t)                                                               \
    X(TD_FLOAT16, "float16", "FP16", uint16_t)                                                               \
    X(TD_BFLOAT16, "bfloat16", "BF16", uint16_t)                                                             \
    X(TD_FLOAT32, "float32", "FP32", float)                                                                  \
    X(TD_FLOAT64, "float64", "FP64", double)

typedef enum {
#define X(constant, name, protocol_name, type) constant,
    TD_DTYPES(X)
#undef X
        TD_DTYPE_COUNT
} td_dtype;

typedef uint32_t td_dtype_set;
#define TD_SET(dtype) (1U << (dtype))
#define TD_SIGNED (TD_SET(TD_INT8) | TD_SET(TD_INT16) | TD_SET(TD_INT32) | TD_SET(TD_INT64))
#define TD_UNSIGNED (TD_SET(TD_UINT8) | TD_SET(TD_UINT16) | TD_SET(TD_UINT32) | TD_SET(TD_UINT64))
#define TD_INTEGERS (TD_SIGNED | TD_UNSIGNED)
#define TD_HALVES (TD_SET(TD_FLOAT16) | TD_SET(TD_BFLOAT16))
#define TD_FLOATS (TD_HALVES | TD_SET(TD_FLOAT32) | TD_SET(TD_FLOAT64))
#define TD_NUMBERS (TD_INTEGERS | TD_FLOATS)
#define TD_ALL_DTYPES (TD_NUMBERS | TD_SET(TD_BOOL))

static inline bool td_dtype_in(td_dtype dtype, td_dtype_set set) {
    return (TD_SET(dtype) & set) != 0;
}

size_t td_dtype_size(td_dtype dtype);
const char *td_dtype_name(td_dtype dtype);
const char *td_dtype_protocol_name(td_dtype dtype);

// Takes either spelling, in any letter case.
bool td_dtype_parse(const char *text, size_t length, td_dtype *dtype);

typedef struct {
    char text[128];
} td_dtype_list;

// "int8, int16 or int32", for messages.
td_dtype_list td_dtype_set_text(td_dtype_set set);

#endif
