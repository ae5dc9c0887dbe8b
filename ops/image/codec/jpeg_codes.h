// Reads the Huffman codes of the usual JPEG in libjpeg's place. That is most of the time of decoding, and
// libjpeg works out every coefficient, even of blocks outside the window or of which a draft needs only one.
#ifndef OPS_IMAGE_CODEC_JPEG_CODES_H
#define OPS_IMAGE_CODEC_JPEG_CODES_H

#include "ops/image/codec/jpeg_library.h"
#include "tensord/image.h"

// Whether the file has one sequential scan of Huffman codes.
bool jpeg_codes_are_plain(j_decompress_ptr jpeg);

// For such a file, right after jpeg_start_decompress. `rest` starts at the scan's first byte, and is moved up
// to the marker that ends it. Damage is reported as libjpeg's own errors are.
void jpeg_codes_take_over(j_decompress_ptr jpeg, td_string *rest);

#endif
