// Compressed and multipart bodies, and calls to identity with them.
#ifndef TESTS_UNIT_SUPPORT_UPLOADS_H
#define TESTS_UNIT_SUPPORT_UPLOADS_H

#include "tests/unit/support/binary_files.h"
#include "tests/unit/support/calls.h"

// A string literal, which may hold zeros.
#define BYTES(literal) ((byte_span){(const uint8_t *)(literal), sizeof(literal) - 1, NULL})

#define FORM_TYPE "multipart/form-data; boundary=cut"

// The values are those of zlib's windowBits.
typedef enum { PACK_BARE = -15, PACK_ZLIB = 15, PACK_GZIP = 31 } packing;

byte_span packed(td_context *context, packing kind, byte_span bytes);

// Puts a part before those of `form`, which is empty or has the type FORM_TYPE. `rest` follows `name=`.
byte_span form_with(td_context *context, const char *rest, byte_span content, byte_span form);

// The file that the daemon writes for this JSON tensor.
byte_span picture_of(td_context *context, const char *format_name, const char *json);

// `prefix` and the bytes in base64, with a zero after them.
byte_span base64_of(td_context *context, const char *prefix, byte_span bytes);

// A call to identity that asks for JSON, with one header whose value may be NULL.
call_request upload_of(td_context *context, byte_span body, call_header header, const char *value);

// `json` lacks the final newline.
void assert_upload_gives(td_context *context, call_request request, const char *json);
void assert_upload_fails(td_context *context, call_request request, td_code code, const char *text);

#endif
