// Image files as clients send them. JSON has no bytes, so they send base64 in every dialect of it.
#include "tensord/image_files.h"

#include "ops/image/codec/formats.h"
#include "tensord/shared.h"

#include <nettle/base64.h>
#include <strings.h>

// Enough base64 for the signature of any image format.
#define SIGNATURE_TEXT 48
#define LONGEST_URL_HEAD 256
#define STEP ((size_t)1 << 20)

static bool is_data_url(td_string text) {
    return text.size >= strlen("data:") && strncasecmp(text.data, "data:", strlen("data:")) == 0;
}

static td_string without_url_head(td_string text) {
    const char *comma =
        is_data_url(text) ? memchr(text.data, ',', TD_MIN(text.size, LONGEST_URL_HEAD)) : NULL;
    return comma ? (td_string){comma + 1, text.size - (size_t)(comma + 1 - text.data)} : text;
}

// Only the alphabet for URLs has these two characters. Padding is optional, and line breaks are skipped.
static bool decode_step(struct base64_decode_ctx *base64, td_string text, char *room, size_t *size) {
    if (memchr(text.data, '-', text.size) || memchr(text.data, '_', text.size)) {
        struct base64_decode_ctx for_urls;
        base64url_decode_init(&for_urls);
        base64->table = for_urls.table;
    }
    size_t decoded = BASE64_DECODE_LENGTH(text.size);
    bool is_sound = base64_decode_update(base64, &decoded, (uint8_t *)room + *size, text.size, text.data);
    *size += decoded;
    return is_sound;
}

// The file's first bytes, in `room`; none where the text is not base64.
static td_string decode_signature(td_string text, char room[SIGNATURE_TEXT]) {
    struct base64_decode_ctx base64;
    base64_decode_init(&base64);
    text = without_url_head(text);
    size_t size = 0;
    bool is_sound =
        decode_step(&base64, (td_string){text.data, TD_MIN(text.size, SIGNATURE_TEXT)}, room, &size);
    return (td_string){room, is_sound ? size : 0};
}

td_image_format td_image_files_recognise(td_string text) {
    char room[SIGNATURE_TEXT];
    td_image_format format = td_image_recognise(text);
    return format != TD_NO_IMAGE ? format : td_image_recognise(decode_signature(text, room));
}

static bool has_signature(td_string file) {
    return td_image_recognise(file) != TD_NO_IMAGE || td_image_foreign_name(file);
}

static bool decode_base64(td_context *context, td_string *file) {
    td_string text = without_url_head(*file);
    char *room = td_allocate(context, BASE64_DECODE_LENGTH(text.size) + 1, 1);
    struct base64_decode_ctx base64;
    base64_decode_init(&base64);
    *file = (td_string){room, 0};
    for (size_t at = 0; room && at < text.size; at += STEP) {
        if (!td_keep_going(context)) {
            return false;
        }
        if (!decode_step(&base64, (td_string){text.data + at, TD_MIN(text.size - at, STEP)}, room,
                         &file->size)) {
            return td_fail(context, TD_MALFORMED_BODY,
                           "the image starts as base64, but goes on with something else");
        }
    }
    td_retain(td_buffer_of(room));
    return room != NULL;
}

static bool starts_as_ascii(td_string text) {
    for (size_t at = 0; at < TD_MIN(text.size, SIGNATURE_TEXT); at++) {
        if (text.data[at] < ' ' || text.data[at] > '~') {
            return false;
        }
    }
    return text.size > 0;
}

// Bytes of no known format are left for the decoder to refuse.
static bool read_file(td_context *context, td_string *file) {
    char room[SIGNATURE_TEXT];
    if (has_signature(*file)) {
        return true;
    }
    if (has_signature(decode_signature(*file, room))) {
        return decode_base64(context, file);
    }
    return !starts_as_ascii(*file) ||
           td_invalid(
               context,
               "the text \"%.*s\" is no JPEG, PNG or WebP file, and no path or URL is opened; send the "
               "file's bytes or their base64. With curl, put @ before the file's name",
               (int)TD_MIN(file->size, SIGNATURE_TEXT), file->data);
}

bool td_image_files_read(td_context *context, const char *name, const td_tensor *strings, td_tensor *files) {
    const td_tensor given = *strings;
    const int64_t count = (int64_t)given.count;
    if (count == 0 || given.rank > 2 || (given.rank == 2 && given.shape[0] != 1 && given.shape[1] != 1)) {
        return td_invalid(context,
                          "%.64s has strings of shape %s, but must be one image file or a list of them", name,
                          td_tensor_shape_text(&given).text);
    }
    td_string *records = td_strings_new(context, TD_MIN(given.rank, 1), &count, files);
    for (size_t i = 0; records && i < given.count; i++) {
        records[i] = td_string_at(&given, i);
        if (!td_keep_going(context) || !read_file(context, &records[i])) {
            if (*name) {
                td_error_prefix(&context->error, "%.64s%s", name,
                                given.rank ? td_position_text(&given, i).text : "");
            }
            return false;
        }
    }
    return records != NULL;
}

// A row of grey pixels may begin with a JPEG's three bytes, so its first segment must also lead to a marker.
static bool starts_as_file(td_string row) {
    if (td_image_recognise(row) != TD_JPEG) {
        return has_signature(row);
    }
    size_t marker = image_number_at(row, 3, 1), length = image_number_at(row, 4, 2);
    return marker >= 0xC0 && marker < 0xFF && length >= 2 && image_number_at(row, 4 + length, 1) == 0xFF;
}

bool td_image_files_are_bytes(const td_tensor *tensor) {
    if (!tensor->data || tensor->dtype != TD_UINT8 || !tensor->count) {
        return false;
    }
    return tensor->rank == 1
               ? has_signature((td_string){tensor->data, tensor->count})
               : tensor->rank == 2 && starts_as_file((td_string){tensor->data, (size_t)tensor->shape[1]});
}

bool td_image_files_from_bytes(td_context *context, const td_tensor *bytes, td_tensor *files) {
    td_tensor copy;
    if (td_is_shared(context, bytes)) {
        if (!td_tensor_copy(context, bytes, &copy)) {
            return false;
        }
        td_retain(copy.buffer);
        bytes = &copy;
    }
    size_t size = (size_t)bytes->shape[bytes->rank - 1];
    td_string *records = td_strings_new(context, bytes->rank - 1, bytes->shape, files);
    for (size_t i = 0; records && i < files->count && !td_is_cancelled(context); i++) {
        records[i] = (td_string){(const char *)bytes->data + i * size, size};
    }
    return records && td_keep_going(context);
}
