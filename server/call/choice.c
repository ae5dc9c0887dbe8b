#include "server/call/choice.h"

#include "server/formats/formats.h"
#include "server/text/words.h"
#include "tensord/names.h"

#define FULL_QUALITY 1000

// For results that the request's own format cannot hold, best first. The last holds any.
static const format *const fallbacks[] = {&format_npz, &format_safetensors, &format_json};

const format *choice_by_name(td_context *context, const char *name) {
    for (const format *const *entry = formats; *entry; entry++) {
        if ((*entry)->encode && strcasecmp((*entry)->name, name) == 0) {
            return *entry;
        }
    }
    td_names known = {{0}};
    for (const format *const *entry = formats; *entry; entry++) {
        if ((*entry)->encode) {
            td_names_add(&known, (*entry)->name);
        }
    }
    td_error_set(&context->error, TD_NOT_ACCEPTABLE, "unknown format \"%.64s\"; a reply can be one of %s",
                 name, known.text);
    return NULL;
}

static const char *objection_of(const format *candidate, const td_values *results) {
    for (size_t i = 0; !candidate->holds_strings && i < results->count; i++) {
        if (results->items[i].tensor.dtype == TD_STRING) {
            return "cannot hold strings";
        }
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

// Whoever asks for Matrix Market wants a file that opens as a sparse matrix, which a plain npz does not.
static const format *advice_for(const format *asked, const format *own, const td_values *results) {
    bool suits_scipy = asked == &format_mtx && !objection_of(&format_scipy, results);
    return suits_scipy ? &format_scipy : fallback_for(own, results);
}

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " \t");
}

static bool entry_names(const char *text, const char *type) {
    return text_is_word(text, strcspn(text, ",; \t"), type);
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

// The first entry of Accept that has this type, or NULL.
static const char *find_entry(const char *accept, const char *type) {
    for (const char *entry = accept; *entry; entry += strcspn(entry, ",")) {
        entry += strspn(entry, ", \t");
        if (entry_names(entry, type)) {
            return entry;
        }
    }
    return NULL;
}

bool choice_accept_names(const char *accept, const char *media_type) {
    const char *entry = find_entry(accept, media_type);
    return entry && quality_of_entry(entry) > 0;
}

static bool is_picture(const char *media_type) {
    return strncmp(media_type, "image/", strlen("image/")) == 0;
}

// A picture does not keep a tensor's dtype, so it is sent only to a client that asks for one.
static const char *find_wildcard(const char *accept, const char *media_type) {
    if (is_picture(media_type)) {
        return find_entry(accept, "image/*");
    }
    const char *family =
        find_entry(accept, strncmp(media_type, "text/", strlen("text/")) == 0 ? "text/*" : "application/*");
    return family ? family : find_entry(accept, "*/*");
}

typedef struct {
    const format *format;
    int quality;
    // The entry that names its very type, or NULL.
    const char *named;
} rating;

// The most specific entry decides. `unlisted` is the quality of a type that none covers.
static rating rate(const char *accept, const format *candidate, int unlisted) {
    const char *named = find_entry(accept, candidate->media_type);
    const char *entry = named ? named : find_wildcard(accept, candidate->media_type);
    // SciPy's files have the type of npz, and whoever names that means npz.
    if (named && candidate == &format_scipy) {
        return (rating){0};
    }
    // Browsers and Java list image types beside HTML, whatever they fetch.
    if (!candidate->encode ||
        (is_picture(candidate->media_type) && (!entry || find_entry(accept, "text/html")))) {
        return (rating){0};
    }
    return (rating){candidate, entry ? quality_of_entry(entry) : unlisted, named};
}

// At equal quality a named type beats a wildcard, and the one named first wins.
static void keep_better(rating *best, rating other) {
    bool wins_tie = other.named && (!best->named || other.named < best->named);
    if (other.quality > best->quality || (other.quality == best->quality && best->format && wins_tie)) {
        *best = other;
    }
}

// The format that Accept prefers among those that it names, whether it holds the results or not; or NULL.
static const format *best_named(const char *accept) {
    rating best = {0};
    for (const format *const *entry = formats; *entry; entry++) {
        rating rated = rate(accept, *entry, 0);
        if (rated.named) {
            keep_better(&best, rated);
        }
    }
    return best.format;
}

static void consider(rating *best, const char *accept, const format *candidate, int unlisted,
                     const td_values *results) {
    if (!objection_of(candidate, results)) {
        keep_better(best, rate(accept, candidate, unlisted));
    }
}

// The best that holds the results, or else a named one that does not. NULL where Accept excludes them all.
static const format *best_accepted(const char *accept, const format *usual, const td_values *results) {
    const format *named = best_named(accept);
    // A client that names none of the formats has no wish about them, beyond those that it excludes.
    int unlisted = named ? 0 : 1;
    rating best = {0};
    consider(&best, accept, usual, unlisted, results);
    for (size_t i = 0; i < TD_COUNT(fallbacks); i++) {
        consider(&best, accept, fallbacks[i], unlisted, results);
    }
    for (const format *const *entry = formats; *entry; entry++) {
        consider(&best, accept, *entry, unlisted, results);
    }
    return best.format ? best.format : named;
}

const format *choice_for_results(td_context *context, format_wishes wishes, const td_values *results) {
    const format *asked = wishes.asked;
    if (!asked) {
        asked = objection_of(wishes.own, results) ? fallback_for(wishes.own, results) : wishes.own;
        if (!wishes.accept || strcmp(wishes.accept, "*/*") == 0) {
            return asked;
        }
        asked = best_accepted(wishes.accept, asked, results);
    }
    if (!asked) {
        td_error_set(&context->error, TD_NOT_ACCEPTABLE,
                     "Accept excludes, with q=0, every format that can hold the results; allow %s",
                     fallback_for(wishes.own, results)->media_type);
        return NULL;
    }
    const char *objection = objection_of(asked, results);
    if (objection) {
        td_error_set(&context->error, TD_NOT_ACCEPTABLE, "%s %s, and the results are %s; ask for format=%s%s",
                     asked->name, objection, td_names_of(results).text,
                     advice_for(asked, wishes.own, results)->name,
                     results->count > 1 ? ", or choose among them with results=" : "");
        return NULL;
    }
    return asked;
}
