#include "server/formats/zip/view.h"

#include <inttypes.h>
#include <stdio.h>

// More than the longest comment, an end record and a zip64 locator.
#define GAP ((size_t)UINT16_MAX + 64)

static zip_int64_t read_view(archive_view *view, uint8_t *to, size_t size) {
    if (!td_keep_going(view->context)) {
        zip_error_set(&view->error, ZIP_ER_READ, 0);
        return -1;
    }
    size_t at = view->position;
    if (at < view->bytes.size) {
        size = TD_MIN(size, view->bytes.size - at);
        memcpy(to, view->bytes.data + at, size);
    } else if (at < view->end_offset) {
        size = TD_MIN(size, view->end_offset - at);
        memset(to, 0, size);
    } else {
        size = TD_MIN(size, view->size - at);
        memcpy(to, view->end + (at - view->end_offset), size);
    }
    view->position += size;
    return (zip_int64_t)size;
}

static zip_int64_t seek_view(archive_view *view, void *arguments, zip_uint64_t size) {
    zip_int64_t position =
        zip_source_seek_compute_offset(view->position, view->size, arguments, size, &view->error);
    if (position < 0) {
        return -1;
    }
    view->position = (size_t)position;
    return 0;
}

static zip_int64_t stat_view(const archive_view *view, zip_stat_t *stat) {
    zip_stat_init(stat);
    stat->size = view->size;
    stat->valid = ZIP_STAT_SIZE;
    return sizeof *stat;
}

static zip_int64_t serve(void *argument, void *data, zip_uint64_t size, zip_source_cmd_t command) {
    archive_view *view = argument;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_OPEN:
    case ZIP_SOURCE_CLOSE:
    case ZIP_SOURCE_FREE:
        view->position = 0;
        return 0;
    case ZIP_SOURCE_READ:
        return read_view(view, data, size);
    case ZIP_SOURCE_SEEK:
        return seek_view(view, data, size);
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)view->position;
    case ZIP_SOURCE_STAT:
        return stat_view(view, data);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&view->error, data, size);
    default:
        zip_error_set(&view->error, ZIP_ER_OPNOTSUPP, 0);
        return -1;
    }
}

bool archive_fail(td_context *context, zip_error_t *error, const char *what) {
    if (zip_error_code_zip(error) == ZIP_ER_MEMORY) {
        return td_fail(context, TD_OVERLOADED, "libzip ran out of memory");
    }
    return td_fail(context, TD_MALFORMED_BODY, "%s is damaged (%s)", what, zip_error_strerror(error));
}

zip_t *archive_view_open(td_context *context, byte_span bytes, archive_directory directory,
                         archive_view *view) {
    *view = (archive_view){.context = context, .bytes = bytes, .end_offset = bytes.size + GAP};
    view->size = view->end_offset + archive_write_end(directory, view->end_offset, view->end);
    zip_error_init(&view->error);

    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_function_create(serve, view, &error);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!archive) {
        char what[64];
        (void)snprintf(what, sizeof what, "the zip directory at byte %" PRIu64, directory.offset);
        archive_fail(context, &error, what);
        zip_source_free(source);
    }
    zip_error_fini(&error);
    return archive;
}
