// Zip archives in memory. Stored members are borrowed, both from a request and by a reply.
#ifndef SERVER_FORMATS_ZIP_ARCHIVE_H
#define SERVER_FORMATS_ZIP_ARCHIVE_H

#include "server/formats/binary/binary.h"

#define ARCHIVE_MAX_NAME UINT16_MAX

bool archive_recognise(byte_span bytes);

typedef struct {
    // UTF-8.
    char *name;
    byte_span bytes;
    // The bytes are an allocation of their own, which td_free can give back, and not a view of the archive.
    bool inflated;
} archive_member;

typedef struct {
    archive_member *items;
    size_t count;
} archive_members;

// Unpacks every file and checks its CRC. Folders and macOS's __MACOSX entries are left out.
TD_CHECKED bool archive_read(decoder *in, byte_span bytes, archive_members *members);

// Continues a CRC-32 over the bytes, on as many cores as are idle.
TD_CHECKED bool archive_extend_crc(td_context *context, byte_span bytes, uint32_t *crc);

// Starts as {context, out}.
typedef struct {
    td_context *context;
    reply *out;
    size_t size;
    struct archive_entry *first, *last;
} archive_writer;

// Appends a member at a multiple of 64 bytes: a copy of `head`, then `body`, which is borrowed.
TD_CHECKED bool archive_add(archive_writer *writer, const char *name, const char *suffix, byte_span head,
                            byte_span body);
TD_CHECKED bool archive_finish(archive_writer *writer);

#endif
