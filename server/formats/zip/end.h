// What the zip reader and writer share: constants, and the end records, which locate the central directory.
#ifndef SERVER_FORMATS_ZIP_END_H
#define SERVER_FORMATS_ZIP_END_H

#include "server/formats/binary/binary.h"

#define ARCHIVE_LOCAL_MAGIC "PK\3\4"
#define ARCHIVE_RECORD_MAGIC "PK\1\2"
#define ARCHIVE_END_MAGIC "PK\5\6"

enum {
    ARCHIVE_LOCAL_SIZE = 30,
    ARCHIVE_EXTRA_HEADER_SIZE = 4,
    ARCHIVE_EXTRA_ZIP64 = 1,
    // A zip64 end record, its locator and the end record.
    ARCHIVE_END_ROOM = 56 + 20 + 22,
    // The versions of the zip format that a reader needs.
    ARCHIVE_VERSION_PLAIN = 20,
    ARCHIVE_VERSION_ZIP64 = 45,
};

typedef struct {
    uint64_t entries;
    uint64_t size;
    uint64_t offset;
} archive_directory;

// The directory lies within the bytes; nothing else about it is checked.
TD_CHECKED bool archive_read_end(td_context *context, byte_span bytes, archive_directory *directory);

// Writes the records for the byte `offset` of an archive, as zip64 where needed, and gives their size.
size_t archive_write_end(archive_directory directory, uint64_t offset, uint8_t records[ARCHIVE_END_ROOM]);

static inline uint8_t *archive_put_magic(uint8_t *at, const char magic[4]) {
    return mempcpy(at, magic, 4);
}

#endif
