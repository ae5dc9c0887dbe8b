#include "tests/unit/support/onnx_files.h"

#include "tests/unit/support/support.h"

#include <ctype.h>
#include <stdlib.h>

#define LONGEST_VARINT 10

static uint8_t *put_varint(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *out++ = (uint8_t)(value | 0x80);
    }
    *out = (uint8_t)value;
    return out + 1;
}

static uint8_t *put_fields(uint8_t *out, char **text);

static uint8_t *put_content(uint8_t *out, char kind, char **text) {
    if (kind == '{') {
        out = put_fields(out, text);
    }
    while (kind == '\'' && **text != '\'') {
        *out++ = (uint8_t) * (*text)++;
    }
    for (; kind == '#' && isxdigit((unsigned char)**text); *text += 2) {
        *out++ = (uint8_t)strtoul((char[]){(*text)[0], (*text)[1], 0}, NULL, 16);
    }
    *text += kind != '#';
    return out;
}

static uint8_t *put_value(uint8_t *out, char kind, char **text) {
    if (kind == ':') {
        return put_varint(out, strtoull(*text, text, 10));
    }
    if (kind == 'f') {
        return mempcpy(out, &(float){strtof(*text, text)}, sizeof(float));
    }
    if (kind == 'd') {
        return mempcpy(out, &(double){strtod(*text, text)}, sizeof(double));
    }
    uint8_t *content = out + LONGEST_VARINT;
    size_t size = (size_t)(put_content(content, kind, text) - content);
    return (uint8_t *)memmove(put_varint(out, size), content, size) + size;
}

static uint8_t *put_fields(uint8_t *out, char **text) {
    while (*(*text += strspn(*text, " ")) && **text != '}') {
        uint64_t number = strtoull(*text, text, 10);
        char kind = *(*text)++;
        assert_true(kind && strchr(":fd'#{", kind));
        unsigned wire_type = kind == ':' ? 0 : kind == 'd' ? 1 : kind == 'f' ? 5 : 2;
        out = put_value(number ? put_varint(out, number << 3 | wire_type) : out, kind, text);
    }
    return out;
}

byte_span protobuf_of(td_context *context, const char *text) {
    uint8_t *data = td_allocate(context, strlen(text) + 1, 6);
    assert_non_null(data);
    char *rest = (char *)text;
    size_t size = (size_t)(put_fields(data, &rest) - data);
    assert_string_equal(rest, "");
    // The file ends where its allocation does, so that AddressSanitizer sees a read past it.
    data = td_resize(context, data, size, 1);
    assert_non_null(data);
    return (byte_span){data, size, NULL};
}
