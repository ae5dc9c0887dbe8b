#include "server/formats/zip/end.h"

#include <inttypes.h>

#define END64_MAGIC "PK\6\6"
#define LOCATOR_MAGIC "PK\6\7"

enum { END_SIZE = 22, END_DISKS = 4, END_ENTRIES = 10, END_DIRECTORY_SIZE = 12, END_DIRECTORY_OFFSET = 16 };
enum { END_COMMENT_SIZE = 20, LOCATOR_SIZE = 20, LOCATOR_TARGET = 8 };
enum { END64_SIZE = 56, END64_ENTRIES = 32, END64_DIRECTORY_SIZE = 40, END64_DIRECTORY_OFFSET = 48 };

// The end record is the one whose comment reaches exactly to the last byte.
static bool find_end(byte_span bytes, size_t *at) {
    for (size_t comment = 0; comment <= UINT16_MAX && END_SIZE + comment <= bytes.size; comment++) {
        *at = bytes.size - END_SIZE - comment;
        if (span_starts_with(span_from(bytes, *at), ARCHIVE_END_MAGIC) &&
            binary_get(bytes.data + *at + END_COMMENT_SIZE, 2) == comment) {
            return true;
        }
    }
    return false;
}

static bool read_end64(td_context *context, byte_span bytes, size_t locator, archive_directory *directory) {
    uint64_t at = binary_get(bytes.data + locator + LOCATOR_TARGET, 8);
    if (at > locator || locator - at < END64_SIZE || !span_starts_with(span_from(bytes, at), END64_MAGIC)) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "the zip64 locator at byte %zu points to byte %" PRIu64 ", where no end record is",
                       locator, at);
    }
    *directory = (archive_directory){.entries = binary_get(bytes.data + at + END64_ENTRIES, 8),
                                     .size = binary_get(bytes.data + at + END64_DIRECTORY_SIZE, 8),
                                     .offset = binary_get(bytes.data + at + END64_DIRECTORY_OFFSET, 8)};
    return true;
}

bool archive_read_end(td_context *context, byte_span bytes, archive_directory *directory) {
    size_t at;
    if (!find_end(bytes, &at)) {
        return td_fail(
            context, TD_MALFORMED_BODY,
            "no zip end record comes before byte %zu: the file is cut off, or extra bytes follow it",
            bytes.size);
    }
    const uint8_t *end = bytes.data + at;
    *directory = (archive_directory){.entries = binary_get(end + END_ENTRIES, 2),
                                     .size = binary_get(end + END_DIRECTORY_SIZE, 4),
                                     .offset = binary_get(end + END_DIRECTORY_OFFSET, 4)};
    if (at >= LOCATOR_SIZE && span_starts_with(span_from(bytes, at - LOCATOR_SIZE), LOCATOR_MAGIC)) {
        if (!read_end64(context, bytes, at - LOCATOR_SIZE, directory)) {
            return false;
        }
    } else if (binary_get(end + END_DISKS, 4) != 0) {
        return td_fail(context, TD_UNSUPPORTED_FORMAT, "a zip archive split over several files is not read");
    }
    if (directory->offset > at || directory->size > at - directory->offset ||
        (directory->entries == 0 && directory->size > 0)) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "the end record at byte %zu gives an impossible directory: %" PRIu64
                       " entries in %" PRIu64 " bytes from byte %" PRIu64,
                       at, directory->entries, directory->size, directory->offset);
    }
    return true;
}

static uint8_t *write_end64(archive_directory directory, uint64_t offset, uint8_t *at) {
    at = archive_put_magic(at, END64_MAGIC);
    at = binary_put(at, 8, END64_SIZE - 12);       // what follows this field
    at = binary_put(at, 2, ARCHIVE_VERSION_ZIP64); // made by
    at = binary_put(at, 2, ARCHIVE_VERSION_ZIP64); // needed
    at = binary_put(at, 8, 0);                     // disk numbers
    at = binary_put(at, 8, directory.entries);     // on this disk
    at = binary_put(at, 8, directory.entries);
    at = binary_put(at, 8, directory.size);
    at = binary_put(at, 8, directory.offset);

    at = archive_put_magic(at, LOCATOR_MAGIC);
    at = binary_put(at, 4, 0); // disk number
    at = binary_put(at, 8, offset);
    return binary_put(at, 4, 1); // number of disks
}

size_t archive_write_end(archive_directory directory, uint64_t offset, uint8_t records[ARCHIVE_END_ROOM]) {
    uint8_t *at = records;
    if (directory.entries >= UINT16_MAX || directory.size >= UINT32_MAX || directory.offset >= UINT32_MAX) {
        at = write_end64(directory, offset, at);
    }
    at = archive_put_magic(at, ARCHIVE_END_MAGIC);
    at = binary_put(at, 4, 0);                                     // disk numbers
    at = binary_put(at, 2, TD_MIN(directory.entries, UINT16_MAX)); // on this disk
    at = binary_put(at, 2, TD_MIN(directory.entries, UINT16_MAX));
    at = binary_put(at, 4, TD_MIN(directory.size, UINT32_MAX));
    at = binary_put(at, 4, TD_MIN(directory.offset, UINT32_MAX));
    at = binary_put(at, 2, 0); // comment size
    return (size_t)(at - records);
}
