#include "server/formats/choice.h"

#include "server/formats/formats.h"
#include "server/formats/text/words.h"
#include "tensord/names.h"

#define FULL_QUALITY 1000

// For results that the request's own format cannot hold, best first. The last holds any.
static const format *const fallbacks[] = {&format_npz, &format_safetensors, &format_json};

const format *choice_by_name(td_context *context, const char *name) {
    for (const format *const *entry = formats; *entry; entry++) {
        if (strcasecmp((*entry)->name, name) == 0) {
            return *entry;
        }
    }
    td_names known = {{0}};
    for (const format *const *entry = formats; *entry; entry++) {
        td_names_add(&known, (*entry)->name);
    }
    td_error_set(&context->error, TD_NOT_ACCEPTABLE, "unknown format \"%.64s\"; a reply can be one of %s",
                 name, known.text);
    return NULL;
}

static const char *objection_of(const format *candidate, const td_values *results) {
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

static bool entry_names(const char *text, const char *type) {
    return text_is_word(text, strcspn(text, ",; \t"), type);
}

// The format of the media type that starts an entry of Accept, or NULL.
static const format *format_of_entry(const char *text) {
    for (const format *const *entry = formats; *entry; entry++) {
        if (entry_names(text, (*entry)->media_type)) {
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

bool choice_accept_names(const char *accept, const char *media_type) {
    for (const char *entry = accept; *entry; entry += strcspn(entry, ",")) {
        entry += strspn(entry, ", \t");
        if (entry_names(entry, media_type)) {
            return quality_of_entry(entry) > 0;
        }
    }
    return false;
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

const format *choice_for_results(td_context *context, format_wishes wishes, const td_values *results) {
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
