// Compressed bodies and files. Unpacked bytes count against the decoder's allowance, over all layers.
#ifndef SERVER_FORMATS_GZIP_H
#define SERVER_FORMATS_GZIP_H

#include "server/formats/format.h"

// Undoes a Content-Encoding, which may be NULL: gzip, x-gzip, or deflate with or without zlib's
// frame.
TD_CHECKED bool gzip_unpack_body(decoder *in, const char *encoding, byte_span *body);

// Unpacks a .gz file, and leaves any other as it is.
TD_CHECKED bool gzip_unpack_file(decoder *in, byte_span *file);

#endif
