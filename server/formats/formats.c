#include "server/formats/formats.h"

#include "server/formats/foreign.h"
#include "server/formats/gzip.h"
#include "server/formats/multipart/multipart.h"
#include "tensord/names.h"

#include <string.h>
#include <strings.h>

#define FULL_QUALITY 1000

// safetensors comes first, since the length that it starts with can look like the start of any other.
const format *const formats[] = {&format_safetensors, &format_npy, &format_npz,   &format_json,
                                 &format_mtx,         &format_raw, &format_scipy, NULL};

// For results that the request's own format cannot hold, best first. The last holds any.
static const format *const fallbacks[] = {&format_npz, &format_safetensors, &format_json};

static bool can_read(const format *candidate) {
    return candidate->decode && candidate->recognise;
}

static bool can_write(const format *candidate) {
    return candidate->encode != NULL;
}

static td_names names_where(bool (*wanted)(const format *)) {
    td_names list = {{0}};
    for (const format *const *entry = formats; *entry; entry++) {
        if (wanted(*entry)) {
            td_names_add(&list, (*entry)->name);
        }
    }
    return list;
}

const format *formats_find(td_context *context, const char *name) {
    for (const format *const *entry = formats; *entry; entry++) {
        if (can_write(*entry) && strcasecmp((*entry)->name, name) == 0) {
            return *entry;
        }
    }
    td_error_set(&context->error, TD_NOT_ACCEPTABLE, "unknown format \"%.64s\"; a reply can be one of %s",
                 name, names_where(can_write).text);
    return NULL;
}

static const format *recognise(byte_span bytes) {
    for (const format *const *entry = formats; *entry; entry++) {
        if (can_read(*entry) && (*entry)->recognise(bytes)) {
            return *entry;
        }
    }
    // Other text is most likely mistyped JSON, and that reader says where the mistake is.
    return foreign_is_text(bytes) ? &format_json : NULL;
}

static bool decode_as(decoder *in, const format *chosen, byte_span bytes) {
    in->own_format = chosen;
    return chosen->decode(in, bytes);
}

static bool refuse(td_context *context, foreign_format foreign) {
    td_names readable = names_where(can_read);
    if (foreign.name) {
        return td_fail(context, TD_UNSUPPORTED_FORMAT,
                       "this looks like %s, which tensord does not read; %s. It reads %s and raw",
                       foreign.name, foreign.advice, readable.text);
    }
    return td_fail(context, TD_UNSUPPORTED_FORMAT,
                   "the data is in none of the formats %s; raw bytes need the headers Tensor-Dtype and "
                   "Tensor-Shape",
                   readable.text);
}

bool formats_decode_file(decoder *in, byte_span bytes) {
    if (!gzip_unpack_file(in, &bytes)) {
        return false;
    }
    const format *found = recognise(bytes);
    // These two recognise any text and any zip archive.
    if (!found || found == &format_json || found == &format_npz) {
        foreign_format foreign = foreign_identify(bytes);
        if (!found || foreign.name) {
            return refuse(in->context, foreign);
        }
    }
    if (found == &format_json && foreign_is_bare_list(bytes)) {
        return td_fail(
            in->context, TD_MALFORMED_BODY,
            "a JSON list needs brackets and commas, as in [1,2,3], and CSV is not read (at byte 0)");
    }
    return decode_as(in, found, bytes);
}

bool formats_decode_body(decoder *in) {
    const call_request *request = in->request;
    byte_span body = {request->body, request->body_size, NULL};
    if (!gzip_unpack_body(in, &body)) {
        return false;
    }
    if (multipart_is_declared(request)) {
        return multipart_decode(in, body);
    }
    if (request->headers[HEADER_TENSOR_DTYPE]) {
        return decode_as(in, &format_raw, body);
    }
    in->own_format = &format_json;
    return body.size == 0 ||
           (multipart_refuse_undeclared(in->context, body) && formats_decode_file(in, body));
}

static const char *objection_of(const format *candidate, const td_values *results) {
    if (!can_write(candidate)) {
        return "is for requests only";
    }
    return candidate->objection ? candidate->objection(results) : NULL;
}

static const format *fallback_for(const format *own, const td_values *results) {
    // Whoever sends raw bytes may have no NumPy, and safetensors takes a few lines to read.
    if (own == &format_raw && !objection_of(&format_safetensors, results)) {
        return &format_safetensors;
    }
    size_t i = 0;
    while (i + 1 < TD_COUNT(fallbacks) && objection_of(fallbacks[i], results)) {
        i++;
    }
    return fallbacks[i];
}

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " \t");
}

// The format of the media type that starts an entry of Accept, or NULL.
static const format *format_of_entry(const char *text) {
    size_t length = strcspn(text, ",; \t");
    for (const format *const *entry = formats; *entry; entry++) {
        const char *type = (*entry)->media_type;
        if (can_write(*entry) && strlen(type) == length && strncasecmp(type, text, length) == 0) {
            return *entry;
        }
    }
    return NULL;
}

// "0.25" is 250.
static int read_quality(const char *text) {
    text += *text == '0';
    if (*text != '.') {
        return *text >= '1' && *text <= '9' ? FULL_QUALITY : 0;
    }
    int quality = 0;
    for (int weight = FULL_QUALITY / 10; weight > 0 && text[1] >= '0' && text[1] <= '9'; weight /= 10) {
        quality += weight * (*++text - '0');
    }
    return quality;
}

static int quality_of_entry(const char *text) {
    for (text += strcspn(text, ",;"); *text == ';'; text += strcspn(text, ",;")) {
        text = skip_blanks(text + 1);
        if (strncasecmp(text, "q=", 2) == 0) {
            return read_quality(text + 2);
        }
    }
    return FULL_QUALITY;
}

// The first with the highest quality, where any format that holds the results beats all that do not.
static const format *best_accepted(const char *accept, const td_values *results) {
    const format *best = NULL;
    int best_score = 0;
    for (const char *entry = accept; *entry; entry += strcspn(entry, ",")) {
        entry += strspn(entry, ", \t");
        const format *named = format_of_entry(entry);
        int score = named ? quality_of_entry(entry) : 0;
        if (score > 0 && !objection_of(named, results)) {
            score += FULL_QUALITY;
        }
        if (score > best_score) {
            best = named;
            best_score = score;
        }
    }
    return best;
}

const format *formats_choose(td_context *context, format_wishes wishes, const td_values *results) {
    const format *asked = wishes.asked;
    if (!asked && wishes.accept) {
        asked = best_accepted(wishes.accept, results);
    }
    if (!asked) {
        return objection_of(wishes.own, results) ? fallback_for(wishes.own, results) : wishes.own;
    }
    const char *objection = objection_of(asked, results);
    if (objection) {
        td_error_set(&context->error, TD_NOT_ACCEPTABLE, "%s %s, and the results are %s; ask for format=%s%s",
                     asked->name, objection, td_names_of(results).text,
                     fallback_for(wishes.own, results)->name,
                     results->count > 1 ? ", or choose among them with results=" : "");
        return NULL;
    }
    return asked;
}
