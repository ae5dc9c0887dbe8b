#include "server/formats/zip/archive.h"
#include "server/formats/zip/view.h"

#include <inttypes.h>

enum {
    // libzip's copy of the directory is outside the budget.
    MAX_DIRECTORY_SIZE = 1 << 20,
    // Deflate spends at least two bits on 258 bytes.
    MAX_DEFLATE_RATIO = 1032,
    METHOD_ZSTD = 93,
    FIRST_ROOM = 256 << 10,
};

typedef struct {
    decoder *in;
    const archive_view *view;
    zip_t *archive;
    // The bytes before the directory that no member has claimed. Members that overlap run out of them.
    uint64_t unclaimed;
} reader;

bool archive_recognise(byte_span bytes) {
    return span_starts_with(bytes, "PK\3\4") || span_starts_with(bytes, ARCHIVE_END_MAGIC);
}

static const char *method_name(unsigned method) {
    switch (method) {
    case ZIP_CM_DEFLATE64:
        return "Deflate64";
    case ZIP_CM_BZIP2:
        return "bzip2";
    case ZIP_CM_LZMA:
        return "LZMA";
    case METHOD_ZSTD:
        return "Zstandard";
    case ZIP_CM_XZ:
        return "xz";
    default:
        return "an unknown method";
    }
}

static bool check_method(td_context *context, const zip_stat_t *entry) {
    if (entry->encryption_method != ZIP_EM_NONE) {
        return td_fail(context, TD_UNSUPPORTED_FORMAT, "it is encrypted; send an archive with no password");
    }
    return entry->comp_method == ZIP_CM_STORE || entry->comp_method == ZIP_CM_DEFLATE ||
           td_fail(context, TD_UNSUPPORTED_FORMAT,
                   "it is compressed with %s (zip method %u); only stored and deflated members are read",
                   method_name(entry->comp_method), entry->comp_method);
}

static bool claim_bytes(reader *from, const zip_stat_t *entry) {
    td_context *context = from->in->context;
    if (entry->comp_size > from->unclaimed) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "it claims %" PRIu64 " bytes of the archive, but only %" PRIu64 " are left",
                       entry->comp_size, from->unclaimed);
    }
    from->unclaimed -= entry->comp_size;
    bool stored = entry->comp_method == ZIP_CM_STORE;
    if (stored ? entry->size != entry->comp_size : entry->size > entry->comp_size * MAX_DEFLATE_RATIO) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "its %" PRIu64 " %s bytes cannot hold the %" PRIu64 " that it declares",
                       entry->comp_size, stored ? "stored" : "deflated", entry->size);
    }
    return true;
}

static bool charge_inflation(decoder *in, const zip_stat_t *entry) {
    if (entry->comp_method == ZIP_CM_STORE) {
        return true;
    }
    if (entry->size > in->unpack_allowance) {
        return td_fail(in->context, TD_TOO_LARGE,
                       "it unpacks to %" PRIu64
                       " bytes, but only %zu are left of the limit of %zu (max_body)",
                       entry->size, in->unpack_allowance, in->max_body);
    }
    in->unpack_allowance -= entry->size;
    return true;
}

// The room grows with what has been inflated, so a size that is only declared takes nothing from the budget.
static bool grow(td_context *context, size_t most, uint8_t **data, size_t *room) {
    *room = TD_MIN(most, *room + TD_MAX(*room / 4, FIRST_ROOM));
    *data = *data ? td_resize(context, *data, *room, 1) : td_allocate(context, *room, 1);
    return *data != NULL;
}

// libzip checks the CRC only on a read past the end, so there is room for one byte more than `size`.
static bool inflate_member(td_context *context, zip_file_t *file, size_t size, byte_span *bytes) {
    uint8_t *data = NULL;
    size_t done = 0, room = 0;
    zip_int64_t got;
    do {
        if (!td_keep_going(context) || (done == room && !grow(context, size + 1, &data, &room))) {
            return false;
        }
        got = zip_fread(file, data + done, TD_MIN(room - done, BINARY_STEP));
        if (got < 0) {
            return archive_fail(context, zip_file_get_error(file), "its data");
        }
        done += (size_t)got;
    } while (got > 0 && done <= size);
    *bytes = (byte_span){data, size, td_buffer_of(data)};
    return done == size ||
           td_fail(context, TD_MALFORMED_BODY, "it holds %s than the %zu bytes that it declares",
                   done < size ? "fewer" : "more", size);
}

// libzip does not say where a member starts, but reading one byte leaves the view just past it.
static bool borrow_member(const archive_view *view, zip_file_t *file, const zip_stat_t *entry,
                          byte_span *bytes) {
    td_context *context = view->context;
    size_t offset = 0;
    if (entry->size > 0) {
        if (zip_fread(file, &(uint8_t){0}, 1) != 1) {
            return archive_fail(context, zip_file_get_error(file), "its data");
        }
        offset = view->position - 1;
    }
    if (offset > view->bytes.size || entry->size > view->bytes.size - offset) {
        return td_fail(context, TD_MALFORMED_BODY,
                       "its %" PRIu64 " bytes from byte %zu pass the end of the archive", entry->size,
                       offset);
    }
    *bytes = (byte_span){view->bytes.data + offset, entry->size, view->bytes.buffer};
    uint32_t crc = 0;
    return archive_extend_crc(context, *bytes, &crc) &&
           (crc == entry->crc || td_fail(context, TD_MALFORMED_BODY,
                                         "its data from byte %zu is damaged: the CRC is %08" PRIx32
                                         ", not the declared %08" PRIx32,
                                         offset, crc, entry->crc));
}

static bool unpack(reader *from, const zip_stat_t *entry, archive_member *member) {
    td_context *context = from->in->context;
    if (!check_method(context, entry) || !claim_bytes(from, entry) || !charge_inflation(from->in, entry)) {
        return false;
    }
    *member = (archive_member){.name = td_copy_text(context, entry->name, strlen(entry->name)),
                               .inflated = entry->comp_method != ZIP_CM_STORE};
    if (!member->name) {
        return false;
    }
    zip_file_t *file = zip_fopen_index(from->archive, entry->index, 0);
    if (!file) {
        return archive_fail(context, zip_get_error(from->archive), "its header");
    }
    bool whole = member->inflated ? inflate_member(context, file, entry->size, &member->bytes)
                                  : borrow_member(from->view, file, entry, &member->bytes);
    zip_fclose(file);
    return whole;
}

static bool is_left_out(const zip_stat_t *entry) {
    size_t length = strlen(entry->name);
    bool folder = length > 0 && entry->name[length - 1] == '/';
    return folder || strncmp(entry->name, "__MACOSX/", strlen("__MACOSX/")) == 0;
}

static bool check_entry_count(td_context *context, uint64_t entries) {
    return entries <= TD_MAX_VALUES ||
           td_fail(context, TD_TOO_LARGE, "the archive has %" PRIu64 " entries, above the limit of %d",
                   entries, TD_MAX_VALUES);
}

static bool unpack_all(reader *from, archive_members *members) {
    td_context *context = from->in->context;
    // It can exceed the end record's count, which libzip takes modulo 65536.
    size_t entries = (size_t)zip_get_num_entries(from->archive, 0);
    if (!check_entry_count(context, entries)) {
        return false;
    }
    members->items = td_allocate(context, entries, sizeof *members->items);
    if (!members->items) {
        return false;
    }
    for (size_t index = 0; index < entries; index++) {
        zip_stat_t entry;
        if (zip_stat_index(from->archive, index, 0, &entry) != 0) {
            return archive_fail(context, zip_get_error(from->archive), "the zip directory");
        }
        if (!is_left_out(&entry) && !unpack(from, &entry, &members->items[members->count++])) {
            td_error_prefix(&context->error, "member \"%.64s\"", entry.name);
            return false;
        }
    }
    return true;
}

bool archive_read(decoder *in, byte_span bytes, archive_members *members) {
    *members = (archive_members){0};
    archive_directory directory;
    if (!archive_read_end(in->context, bytes, &directory) ||
        !check_entry_count(in->context, directory.entries)) {
        return false;
    }
    if (directory.size > MAX_DIRECTORY_SIZE) {
        return td_fail(in->context, TD_TOO_LARGE,
                       "the zip directory takes %" PRIu64 " bytes, above the limit of %d; use shorter names",
                       directory.size, MAX_DIRECTORY_SIZE);
    }
    if (directory.entries == 0) {
        return true;
    }
    archive_view view;
    reader from = {in, &view, archive_view_open(in->context, bytes, directory, &view), directory.offset};
    if (!from.archive) {
        return false;
    }
    bool unpacked = unpack_all(&from, members);
    zip_discard(from.archive);
    return unpacked;
}
