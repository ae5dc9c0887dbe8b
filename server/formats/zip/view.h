// The archive as libzip sees it. libzip allocates outside the budget for every end record that it finds in
// the last 64 KiB, so it is shown the bytes, then 64 KiB of zeros, then one end record that was checked.
// Its reads fail once the job is cancelled, which also stops a deflate stream that yields nothing.
#ifndef SERVER_FORMATS_ZIP_VIEW_H
#define SERVER_FORMATS_ZIP_VIEW_H

#include "server/formats/zip/end.h"

#include <zip.h>

typedef struct {
    td_context *context;
    byte_span bytes;
    uint8_t end[ARCHIVE_END_ROOM];
    size_t end_offset;
    size_t size;
    size_t position;
    zip_error_t error;
} archive_view;

// `view` must outlive the archive, which zip_discard closes. NULL with the context's error set.
TD_CHECKED zip_t *archive_view_open(td_context *context, byte_span bytes, archive_directory directory,
                                    archive_view *view);

// Sets the context's error from libzip's, and gives false.
bool archive_fail(td_context *context, zip_error_t *error, const char *what);

#endif
