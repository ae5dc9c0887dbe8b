// Unpacks deflate streams for gzip and zip. zlib's memory comes from the context, and a cancel stops it.
#ifndef SERVER_FORMATS_INFLATE_H
#define SERVER_FORMATS_INFLATE_H

#include "server/formats/format.h"

#define GZIP_MAGIC "\x1F\x8B"

// What surrounds the stream. The values are those of zlib's windowBits.
typedef enum { FRAME_NONE = -15, FRAME_ZLIB = 15, FRAME_GZIP = 31 } deflate_frame;

// Replaces `bytes` by an allocation that holds what they unpack to, and joins concatenated gzip members.
// It stops one byte past `limit`, so the caller sees an excess in the size and can word the error.
TD_CHECKED bool inflate_bytes(td_context *context, deflate_frame frame, size_t limit, byte_span *bytes);

#endif
