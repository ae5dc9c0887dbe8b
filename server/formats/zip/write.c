// Writes a zip archive of stored members, so that the reply can borrow their bytes.
#include "server/formats/zip/archive.h"
#include "server/formats/zip/end.h"

enum {
    DATA_ALIGNMENT = 64,
    FLAG_UTF8 = 1 << 11,
    // Midnight on 1 January 1980, as np.savez writes: equal results give equal bytes.
    DOS_TIME_AND_DATE = 0x21 << 16,
    MADE_ON_UNIX = 3 << 8,
    UNIX_FILE_MODE = 0100644,
    // Android's zipalign field: the alignment in two bytes, then zeros.
    EXTRA_ALIGNMENT = 0xD935,
    // Enough for any record here, apart from its name.
    RECORD_ROOM = 192,
};

typedef struct archive_entry {
    struct archive_entry *next;
    const char *name;
    const char *suffix;
    size_t name_size;
    uint64_t offset;
    uint64_t size;
    uint32_t crc;
} archive_entry;

static bool needs_zip64(const archive_entry *entry) {
    return entry->size >= UINT32_MAX || entry->offset >= UINT32_MAX;
}

// A zip64 entry keeps all its sizes and offsets in the extra field.
static uint8_t *put_narrow(uint8_t *at, const archive_entry *entry, uint64_t number) {
    return binary_put(at, 4, needs_zip64(entry) ? UINT32_MAX : number);
}

// The field holds the size twice, and in the directory also the offset.
static size_t zip64_field_size(const archive_entry *entry, bool in_directory) {
    return needs_zip64(entry) ? ARCHIVE_EXTRA_HEADER_SIZE + (in_directory ? 3 : 2) * sizeof(uint64_t) : 0;
}

static uint8_t *put_name_and_zip64_field(uint8_t *at, const archive_entry *entry, bool in_directory) {
    at = mempcpy(at, entry->name, strlen(entry->name));
    at = mempcpy(at, entry->suffix, strlen(entry->suffix));
    if (!needs_zip64(entry)) {
        return at;
    }
    size_t size = zip64_field_size(entry, in_directory) - ARCHIVE_EXTRA_HEADER_SIZE;
    at = binary_put(at, 2, ARCHIVE_EXTRA_ZIP64);
    at = binary_put(at, 2, size);
    return mempcpy(at, (const uint64_t[]){entry->size, entry->size, entry->offset}, size);
}

// The fields that a local header and a directory record have in common.
static uint8_t *put_description(uint8_t *at, const archive_entry *entry, size_t extra_size) {
    at = binary_put(at, 2, needs_zip64(entry) ? ARCHIVE_VERSION_ZIP64 : ARCHIVE_VERSION_PLAIN);
    at = binary_put(at, 2, FLAG_UTF8);
    at = binary_put(at, 2, 0); // stored
    at = binary_put(at, 4, DOS_TIME_AND_DATE);
    at = binary_put(at, 4, entry->crc);
    at = put_narrow(at, entry, entry->size); // compressed
    at = put_narrow(at, entry, entry->size);
    at = binary_put(at, 2, entry->name_size);
    return binary_put(at, 2, extra_size);
}

static uint8_t *put_local_header(uint8_t *at, const archive_entry *entry) {
    size_t extra_size = zip64_field_size(entry, false) + ARCHIVE_EXTRA_HEADER_SIZE + 2;
    size_t zeros = -(entry->offset + ARCHIVE_LOCAL_SIZE + entry->name_size + extra_size) % DATA_ALIGNMENT;
    at = archive_put_magic(at, ARCHIVE_LOCAL_MAGIC);
    at = put_description(at, entry, extra_size + zeros);
    at = put_name_and_zip64_field(at, entry, false);
    at = binary_put(at, 2, EXTRA_ALIGNMENT);
    at = binary_put(at, 2, 2 + zeros);
    at = binary_put(at, 2, DATA_ALIGNMENT);
    memset(at, 0, zeros);
    return at + zeros;
}

static uint8_t *put_directory_record(uint8_t *at, const archive_entry *entry) {
    at = archive_put_magic(at, ARCHIVE_RECORD_MAGIC);
    at = binary_put(at, 2, MADE_ON_UNIX | ARCHIVE_VERSION_ZIP64);
    at = put_description(at, entry, zip64_field_size(entry, true));
    at = binary_put(at, 6, 0); // comment size, disk number, internal attributes
    at = binary_put(at, 4, (uint32_t)UNIX_FILE_MODE << 16);
    at = put_narrow(at, entry, entry->offset);
    return put_name_and_zip64_field(at, entry, true);
}

static bool write_record(archive_writer *writer, const archive_entry *entry,
                         uint8_t *(*put)(uint8_t *, const archive_entry *)) {
    uint8_t *record = (uint8_t *)reply_reserve(writer->context, writer->out, RECORD_ROOM + entry->name_size);
    if (!record) {
        return false;
    }
    size_t size = (size_t)(put(record, entry) - record);
    writer->size += size;
    return reply_commit(writer->context, writer->out, size);
}

bool archive_add(archive_writer *writer, const char *name, const char *suffix, byte_span head,
                 byte_span body) {
    td_context *context = writer->context;
    archive_entry *entry = td_allocate(context, 1, sizeof *entry);
    if (!entry) {
        return false;
    }
    *entry = (archive_entry){.name = name,
                             .suffix = suffix,
                             .name_size = strlen(name) + strlen(suffix),
                             .offset = writer->size,
                             .size = head.size + body.size};
    *(writer->last ? &writer->last->next : &writer->first) = entry;
    writer->last = entry;
    writer->size += entry->size;
    return archive_extend_crc(context, head, &entry->crc) && archive_extend_crc(context, body, &entry->crc) &&
           write_record(writer, entry, put_local_header) &&
           reply_copy(context, writer->out, head.data, head.size) &&
           reply_borrow(context, writer->out, body.data, body.size, body.buffer);
}

bool archive_finish(archive_writer *writer) {
    archive_directory directory = {.offset = writer->size};
    for (const archive_entry *entry = writer->first; entry; entry = entry->next) {
        if (!write_record(writer, entry, put_directory_record)) {
            return false;
        }
        directory.entries++;
    }
    directory.size = writer->size - directory.offset;
    uint8_t end[ARCHIVE_END_ROOM];
    return reply_copy(writer->context, writer->out, end, archive_write_end(directory, writer->size, end));
}
