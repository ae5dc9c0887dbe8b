// Reads a zip archive by its central directory. Sizes and CRCs come from there, so data descriptors need no
// reading.
#include "server/formats/inflate.h"
#include "server/formats/zip/archive.h"
#include "server/formats/zip/end.h"
#include "server/text/encoding.h"

#include <inttypes.h>

// Every name is compared with every other, so their total size must be bounded.
#define MAX_DIRECTORY_SIZE (1 << 20)

// Offsets in a directory record, and in the local header that precedes a member's data.
enum {
    RECORD_FLAGS = 8,
    RECORD_METHOD = 10,
    RECORD_CRC = 16,
    RECORD_PACKED_SIZE = 20,
    RECORD_FULL_SIZE = 24
};
enum { RECORD_NAME_SIZE = 28, RECORD_EXTRA_SIZE = 30, RECORD_COMMENT_SIZE = 32, RECORD_OFFSET = 42 };
enum { RECORD_NAME = 46, LOCAL_NAME_SIZE = 26, LOCAL_EXTRA_SIZE = 28 };
enum { FLAG_ENCRYPTED = 1, METHOD_STORED = 0, METHOD_DEFLATED = 8 };

typedef struct {
    char *name;
    uint64_t flags, method, crc, size, packed_size, offset;
} zip_entry;

typedef struct {
    decoder *in;
    byte_span archive;
    // The directory records that have not been read yet.
    byte_span records;
    // The bytes before the directory that no member has claimed. Members that overlap run out of them.
    uint64_t unclaimed;
} zip_reader;

bool archive_recognise(byte_span bytes) {
    return span_starts_with(bytes, ARCHIVE_LOCAL_MAGIC) || span_starts_with(bytes, ARCHIVE_END_MAGIC);
}

// A name that is not UTF-8 is in code page 437, zip's original encoding.
static char *copy_name(td_context *context, const uint8_t *name, size_t size) {
    static const uint16_t high_half[] = u"ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»"
                                        u"░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀"
                                        u"αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00A0";
    _Static_assert(TD_COUNT(high_half) == 128 + 1, "one character for each byte from 0x80");
    if (!u8_check(name, size)) {
        return td_copy_text(context, (const char *)name, size);
    }
    uint8_t *text = td_allocate_zeroed(context, size + 1, 3);
    for (size_t i = 0, used = 0; text && i < size; i++) {
        used += (size_t)u8_uctomb(text + used, name[i] < 0x80 ? name[i] : high_half[name[i] - 0x80], 3);
    }
    return (char *)text;
}

// The content of the extra field with this tag. It is empty where there is none.
static byte_span find_extra_field(byte_span fields, uint64_t tag) {
    while (fields.size >= ARCHIVE_EXTRA_HEADER_SIZE) {
        byte_span rest = span_from(fields, ARCHIVE_EXTRA_HEADER_SIZE);
        size_t size = TD_MIN(binary_get(fields.data + 2, 2), rest.size);
        if (binary_get(fields.data, 2) == tag) {
            return (byte_span){rest.data, size, NULL};
        }
        fields = span_from(rest, size);
    }
    return (byte_span){0};
}

// A 32-bit number with all bits set stands for the next 64-bit number in the zip64 field.
static uint64_t widened(const uint8_t *narrow, byte_span *zip64_field) {
    uint64_t number = binary_get(narrow, 4);
    if (number == UINT32_MAX && zip64_field->size >= 8) {
        number = binary_get(zip64_field->data, 8);
        *zip64_field = span_from(*zip64_field, 8);
    }
    return number;
}

static bool read_record(zip_reader *reader, zip_entry *entry) {
    td_context *context = reader->in->context;
    const uint8_t *record = reader->records.data;
    size_t name_size = 0, extra_size = 0, size = SIZE_MAX;
    if (reader->records.size >= RECORD_NAME && span_starts_with(reader->records, ARCHIVE_RECORD_MAGIC)) {
        name_size = binary_get(record + RECORD_NAME_SIZE, 2);
        extra_size = binary_get(record + RECORD_EXTRA_SIZE, 2);
        size = RECORD_NAME + name_size + extra_size + binary_get(record + RECORD_COMMENT_SIZE, 2);
    }
    if (size > reader->records.size) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "the zip directory is damaged: no whole record is at byte %td",
                       record - reader->archive.data);
    }
    reader->records = span_from(reader->records, size);
    byte_span extra = {record + RECORD_NAME + name_size, extra_size, NULL};
    byte_span zip64_field = find_extra_field(extra, ARCHIVE_EXTRA_ZIP64);
    entry->flags = binary_get(record + RECORD_FLAGS, 2);
    entry->method = binary_get(record + RECORD_METHOD, 2);
    entry->crc = binary_get(record + RECORD_CRC, 4);
    entry->size = widened(record + RECORD_FULL_SIZE, &zip64_field);
    entry->packed_size = widened(record + RECORD_PACKED_SIZE, &zip64_field);
    entry->offset = widened(record + RECORD_OFFSET, &zip64_field);
    entry->name = copy_name(context, record + RECORD_NAME, name_size);
    return entry->name != NULL;
}

static bool check_method(td_context *context, const zip_entry *entry) {
    static const char *const names[] = {
        [9] = "Deflate64", [12] = "bzip2", [14] = "LZMA", [93] = "Zstandard", [95] = "xz"};
    if (entry->flags & FLAG_ENCRYPTED) {
        return td_fail(context, TD_UNSUPPORTED_FORMAT, "it is encrypted; send an archive with no password");
    }
    const char *name = entry->method < TD_COUNT(names) ? names[entry->method] : NULL;
    return entry->method == METHOD_STORED || entry->method == METHOD_DEFLATED ||
           td_fail(context, TD_UNSUPPORTED_FORMAT,
                   "it is compressed with %s (zip method %" PRIu64
                   "); only stored and deflated members are read",
                   name ? name : "an unknown method", entry->method);
}

static bool find_data(zip_reader *reader, const zip_entry *entry, byte_span *data) {
    td_context *context = reader->in->context;
    byte_span rest = span_from(reader->archive, TD_MIN(entry->offset, reader->archive.size));
    if (rest.size < ARCHIVE_LOCAL_SIZE || !span_starts_with(rest, ARCHIVE_LOCAL_MAGIC)) {
        return td_fail(context, TD_MALFORMED_BODY, "its header is not at byte %" PRIu64, entry->offset);
    }
    size_t header_size = ARCHIVE_LOCAL_SIZE + binary_get(rest.data + LOCAL_NAME_SIZE, 2) +
                         binary_get(rest.data + LOCAL_EXTRA_SIZE, 2);
    *data = span_from(rest, TD_MIN(header_size, rest.size));
    uint64_t left = TD_MIN(data->size, reader->unclaimed);
    if (entry->packed_size > left) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "it claims %" PRIu64 " bytes of the archive, but only %" PRIu64 " are left",
                       entry->packed_size, left);
    }
    reader->unclaimed -= entry->packed_size;
    data->size = entry->packed_size;
    return true;
}

static bool inflate_member(decoder *in, const zip_entry *entry, byte_span *data) {
    if (entry->size > in->unpack_allowance) {
        return td_fail(in->context, TD_TOO_LARGE,
                       "it unpacks to %" PRIu64
                       " bytes, but only %zu are left of the limit of %zu (max_body)",
                       entry->size, in->unpack_allowance, in->max_body);
    }
    in->unpack_allowance -= entry->size;
    return inflate_bytes(in->context, FRAME_NONE, entry->size, data);
}

static bool check_content(td_context *context, const zip_entry *entry, byte_span data) {
    if (data.size != entry->size) {
        return td_fail(context, TD_MALFORMED_BODY, "it holds %s than the %" PRIu64 " bytes that it declares",
                       data.size < entry->size ? "fewer" : "more", entry->size);
    }
    uint32_t crc = 0;
    return archive_extend_crc(context, data, &crc) &&
           (crc == entry->crc ||
            td_fail(context, TD_MALFORMED_BODY,
                    "its data is damaged: the CRC is %08" PRIx32 ", not the declared %08" PRIx64, crc,
                    entry->crc));
}

static bool unpack(zip_reader *reader, const zip_entry *entry, archive_member *member) {
    td_context *context = reader->in->context;
    *member = (archive_member){.name = entry->name, .inflated = entry->method == METHOD_DEFLATED};
    if (check_method(context, entry) && find_data(reader, entry, &member->bytes) &&
        (!member->inflated || inflate_member(reader->in, entry, &member->bytes)) &&
        check_content(context, entry, member->bytes)) {
        return true;
    }
    td_error_prefix(&context->error, "member \"%.64s\"", entry->name);
    return false;
}

static bool is_left_out(const char *name) {
    bool is_folder = *name && name[strlen(name) - 1] == '/';
    return is_folder || strncmp(name, "__MACOSX/", strlen("__MACOSX/")) == 0;
}

static bool check_limits(td_context *context, archive_directory directory) {
    if (directory.entries > TD_MAX_VALUES) {
        return td_fail(context, TD_TOO_LARGE, "the archive has %" PRIu64 " entries, above the limit of %d",
                       directory.entries, TD_MAX_VALUES);
    }
    return directory.size <= MAX_DIRECTORY_SIZE ||
           td_fail(context, TD_TOO_LARGE,
                   "the zip directory takes %" PRIu64 " bytes, above the limit of %d; use shorter names",
                   directory.size, MAX_DIRECTORY_SIZE);
}

bool archive_read(decoder *in, byte_span bytes, archive_members *members) {
    td_context *context = in->context;
    archive_directory directory;
    if (!archive_read_end(context, bytes, &directory) || !check_limits(context, directory)) {
        return false;
    }
    zip_reader reader = {in, bytes, {bytes.data + directory.offset, directory.size, NULL}, directory.offset};
    *members = (archive_members){td_allocate(context, directory.entries, sizeof *members->items), 0};
    if (!members->items) {
        return false;
    }
    for (uint64_t i = 0; i < directory.entries; i++) {
        zip_entry entry;
        if (!read_record(&reader, &entry) ||
            !(is_left_out(entry.name) || unpack(&reader, &entry, &members->items[members->count++]))) {
            return false;
        }
    }
    return reader.records.size == 0 || td_fail(context, TD_MALFORMED_BODY,
                                               "the zip directory at byte %" PRIu64
                                               " holds more than the %" PRIu64 " entries that it declares",
                                               directory.offset, directory.entries);
}
