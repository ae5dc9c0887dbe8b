// Image files on their way to an op: as strings, and as values whose pixels are decoded only when read.
#ifndef TENSORD_IMAGE_FILES_H
#define TENSORD_IMAGE_FILES_H

#include "tensord/image.h"
#include "tensord/op.h"

// As td_image_recognise, but the file may also be written in base64 or as a data: URL.
td_image_format td_image_files_recognise(td_string text);

// Takes strings as clients send them, and gives rank 0 or 1 with one file each. A column is a list, and
// base64 is decoded. Errors call them `name`.
TD_CHECKED bool td_image_files_read(td_context *context, const char *name, const td_tensor *strings,
                                    td_tensor *files);

// Whether the tensor is the bytes of a file as uint8 [L], or of one file a row as [N,L]. Clients of Triton's
// DALI backend send these, with short rows padded. It needs the tensor's data, and is false without.
bool td_image_files_are_bytes(const td_tensor *tensor);

// Such bytes as strings of rank 0 or 1, which borrow them.
TD_CHECKED bool td_image_files_from_bytes(td_context *context, const td_tensor *bytes, td_tensor *files);

// Files of rank 0 give uint8 [H,W,3]. Those of rank 1 give [N,H,W,3], and must have one size.
TD_CHECKED bool td_image_files_decode(td_context *context, const td_tensor *files, td_tensor *pixels);

// Makes a value of those pixels from the headers alone; of files that differ in size it has the first one's
// shape, and reading it fails. It decodes them at most once, and belongs to this
// context, which keeps the pixels until it ends.
TD_CHECKED bool td_image_files_defer(td_context *context, const td_tensor *files, td_value *value);

#endif
