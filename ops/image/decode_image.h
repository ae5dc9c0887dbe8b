// The places of decode_image's arguments, for the op and for its fusion.
#ifndef OPS_IMAGE_DECODE_IMAGE_H
#define OPS_IMAGE_DECODE_IMAGE_H

enum { X, MODE, EXIF, BACKGROUND };

#endif
