#include "server/formats/foreign.h"

#include "server/formats/binary/binary.h"
#include "server/text/encoding.h"
#include "server/text/words.h"

#include <ctype.h>
#include <fnmatch.h>

// How much is looked at to tell text from binary data, and to find a table's rows.
#define TEXT_SAMPLE 512
#define TABLE_SAMPLE 4096

#define SAVE_ARRAY "load it, and send the array as np.save writes it"
#define SAVE_IMAGE "decode it, and send the pixels as np.save writes them"
#define SAVE_TENSORS "nothing is unpickled, so save the tensors with safetensors or np.savez"
#define USE_GZIP "unpack it, or compress with gzip"
#define CHECK_FILE "check that the right file was sent"
#define PYTORCH "a PyTorch file (.pt)"

#define AT(offset, magic) offset, magic, sizeof(magic) - 1

static const struct {
    size_t offset;
    const char *magic;
    size_t size;
    foreign_format found;
} signatures[] = {
    {AT(0, "\x89PNG"), {"a PNG image", SAVE_IMAGE}},
    {AT(0, "\xFF\xD8\xFF"), {"a JPEG image", SAVE_IMAGE}},
    {AT(0, "GIF87a"), {"a GIF image", SAVE_IMAGE}},
    {AT(0, "GIF89a"), {"a GIF image", SAVE_IMAGE}},
    {AT(0, "II*\0"), {"a TIFF image", SAVE_IMAGE}},
    {AT(0, "MM\0*"), {"a TIFF image", SAVE_IMAGE}},
    {AT(8, "WEBPVP8"), {"a WebP image", SAVE_IMAGE}},
    {AT(2, "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20"), {PYTORCH, SAVE_TENSORS}},
    {AT(0, "\x89HDF\r\n"), {"an HDF5 file", SAVE_ARRAY}},
    {AT(0, "MATLAB "), {"a MATLAB file (.mat)", SAVE_ARRAY}},
    {AT(0, "PAR1"), {"a Parquet file", SAVE_ARRAY}},
    {AT(0, "ARROW1"), {"an Arrow file", SAVE_ARRAY}},
    {AT(0, "GGUF"), {"a GGUF file", SAVE_ARRAY}},
    {AT(0, "\xD0\xCF\x11\xE0"), {"an Excel or other Office file", SAVE_ARRAY}},
    {AT(257, "ustar\0"), {"a tar archive", "send a file from it"}},
    {AT(257, "ustar  \0"), {"a tar archive", "send a file from it"}},
    {AT(0, "BZh"), {"bzip2 data", USE_GZIP}},
    {AT(0, "\3757zXZ\0"), {"xz data", USE_GZIP}},
    {AT(0, "\x28\xB5\x2F\xFD"), {"zstd data", USE_GZIP}},
    {AT(0, "%PDF-"), {"a PDF document", CHECK_FILE}},
    {AT(0, "version https://git-lfs"), {"a Git LFS pointer", "fetch the file itself with git lfs pull"}},
};

// By the name of the first member.
static const struct {
    const char *pattern;
    foreign_format found;
} zip_members[] = {
    {"*.npy", {NULL, NULL}},
    {"*/data.pkl", {PYTORCH, SAVE_TENSORS}},
    {"*/data/[0-9]", {PYTORCH, SAVE_TENSORS}},
    {"?Content_Types?.xml", {"an Excel or other Office file", SAVE_ARRAY}},
    {"_rels/.rels", {"an Excel or other Office file", SAVE_ARRAY}},
    {"docProps/*.xml", {"an Excel or other Office file", SAVE_ARRAY}},
    {"xl/?*", {"an Excel file", SAVE_ARRAY}},
};

static const foreign_format unknown = {NULL, NULL};

// Copies as much as fits, with a terminating zero.
static char *sample_of(byte_span bytes, char *sample, size_t room) {
    size_t size = TD_MIN(bytes.size, room - 1);
    sample[size] = '\0';
    return memcpy(sample, bytes.data, size);
}

static foreign_format identify_zip(byte_span bytes) {
    enum { NAME_SIZE_AT = 26, NAME_AT = 30 };
    char name[512];
    size_t size = bytes.size > NAME_AT ? binary_get(bytes.data + NAME_SIZE_AT, 2) : sizeof name;
    if (size >= sizeof name) {
        return unknown;
    }
    sample_of(span_from(bytes, NAME_AT), name, size + 1);
    for (size_t i = 0; i < TD_COUNT(zip_members); i++) {
        if (fnmatch(zip_members[i].pattern, name, 0) == 0) {
            return zip_members[i].found;
        }
    }
    return unknown;
}

static bool is_pickle(byte_span bytes) {
    return bytes.size > 2 && bytes.data[0] == 0x80 && bytes.data[1] >= 2 && bytes.data[1] <= 5 &&
           bytes.data[bytes.size - 1] == '.';
}

bool foreign_is_text(byte_span bytes) {
    for (size_t i = 0; i < TD_MIN(bytes.size, TEXT_SAMPLE); i++) {
        uint8_t byte = bytes.data[i];
        if (byte < ' ' && (byte < '\t' || byte > '\r')) {
            return false;
        }
    }
    return true;
}

static bool is_number(const char *field, size_t length) {
    return (strspn(field, "0123456789+-.eE") == length && strcspn(field, "0123456789") < length) ||
           text_is_word(field, length, "nan") || text_is_word(field, length, "inf");
}

// 0 for a row with brackets or braces, which is more likely meant as JSON.
static size_t count_numbers(const char *row) {
    static const char separators[] = ",; \t";
    size_t count = 0;
    if (strpbrk(row, "[]{}") || strstr(row, "\":")) {
        return 0;
    }
    while (*(row += strspn(row, separators))) {
        size_t length = strcspn(row, separators);
        count += is_number(row, length);
        row += length;
    }
    return count;
}

// The next line that is neither blank nor a comment, or "".
static const char *next_row(char **text) {
    while (*text) {
        const char *line = strsep(text, "\r\n");
        line += strspn(line, " \t");
        if (*line && *line != '#') {
            return line;
        }
    }
    return "";
}

// The first row may be a heading, and it may be longer than the sample.
static bool is_table(char *text, bool is_cut) {
    bool has_comment = *text == '#';
    const char *first = next_row(&text);
    const char *second = next_row(&text);
    if (!*second) {
        return count_numbers(first) >= (has_comment ? 1 : 2) && (has_comment || is_cut);
    }
    return *first != '[' && !strpbrk(first, "{'") && !strstr(first, "([") && count_numbers(second) > 0;
}

static bool is_form(const char *text) {
    const char *at = text;
    while (isalnum((unsigned char)*at) || *at == '_') {
        at++;
    }
    return at > text && *at == '=';
}

static bool is_file_name(const char *text) {
    static const char *const suffixes[] = {".npy", ".npz", ".json", ".mtx", ".safetensors", ".bin", ".gz"};
    const char *suffix = strrchr(text, '.');
    for (size_t i = 0; suffix && i < TD_COUNT(suffixes); i++) {
        if (strcmp(suffix, suffixes[i]) == 0) {
            return true;
        }
    }
    return false;
}

static foreign_format identify_text(byte_span bytes) {
    char sample[TABLE_SAMPLE];
    char *text = sample_of(span_from(bytes, text_mark_size(bytes.data, bytes.size)), sample, sizeof sample);
    text += strspn(text, " \t\r\n");
    if (*text == '<') {
        return (foreign_format){"XML or HTML", CHECK_FILE};
    }
    if (is_file_name(text)) {
        return (foreign_format){"the name of a file", "put @ before it, so that curl sends the file itself"};
    }
    if (is_form(text)) {
        return (foreign_format){"a URL-encoded form",
                                "put name=value pairs in the query, or send each with curl -F"};
    }
    if (is_table(text, bytes.size >= sizeof sample)) {
        return (foreign_format){"a text table (CSV, TSV or np.savetxt)", SAVE_ARRAY};
    }
    return unknown;
}

bool foreign_is_bare_list(byte_span bytes) {
    char sample[TEXT_SAMPLE];
    if (bytes.size == 0 || !(isdigit(bytes.data[0]) || bytes.data[0] == '-')) {
        return false;
    }
    char *text = sample_of(bytes, sample, sizeof sample);
    return count_numbers(next_row(&text)) > 1;
}

foreign_format foreign_identify(byte_span bytes) {
    if (span_starts_with(bytes, "PK\3\4")) {
        return identify_zip(bytes);
    }
    // Most JSON ends here, at no cost.
    if (span_starts_with(bytes, "{") || span_starts_with(bytes, "[")) {
        return unknown;
    }
    for (size_t i = 0; i < TD_COUNT(signatures); i++) {
        size_t offset = signatures[i].offset;
        if (bytes.size >= offset + signatures[i].size &&
            memcmp(bytes.data + offset, signatures[i].magic, signatures[i].size) == 0) {
            // JSON may hold any printable signature within a name.
            return offset > 0 && foreign_is_text(bytes) ? unknown : signatures[i].found;
        }
    }
    if (is_pickle(bytes)) {
        return (foreign_format){"a Python pickle", SAVE_TENSORS};
    }
    return foreign_is_text(bytes) ? identify_text(bytes) : unknown;
}
