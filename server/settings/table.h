// The table of settings, and what the files of this folder share.
#ifndef SERVER_SETTINGS_TABLE_H
#define SERVER_SETTINGS_TABLE_H

#include "server/settings/settings.h"

#define SETTINGS_MOST_WORKERS 256

typedef enum {
    // Held as uint64_t.
    SETTING_COUNT,
    SETTING_SIZE,
    SETTING_TIME,
    // Held as an enum.
    SETTING_WORD,
    // Held as an allocated text.
    SETTING_HOST,
    SETTING_ORIGIN,
    SETTING_URL,
    SETTING_KEY_PREFIX,
    SETTING_PATH,
} setting_kind;

typedef struct {
    // The key in a file. The flag and the variable are made from it.
    const char *name;
    size_t offset;
    setting_kind kind;
    // NULL where there is none, or where the machine decides.
    const char *fallback;
    const char *help;
    uint64_t least, most;
    const char *const *words;
} setting;

// Ends in a row with no name.
extern const setting setting_table[];

typedef struct {
    char text[64];
} setting_text;

typedef enum { SETTING_AS_KEY, SETTING_AS_FLAG, SETTING_AS_VARIABLE } setting_style;

// "max_body", "--max-body" or "TENSORD_MAX_BODY".
setting_text setting_spell(const char *name, setting_style style);

// The row that the first `length` bytes of `typed` name, or NULL.
const setting *setting_find(const char *typed, size_t length, setting_style style);

// "; did you mean --max-body?", or a pointer to --help.
setting_text setting_hint(const char *typed, size_t length, setting_style style);

static inline bool setting_is_text(const setting *row) {
    return row->kind >= SETTING_HOST;
}

// Prints "tensord: <message>" on standard error and gives false.
bool settings_fail(const char *format, ...) TD_PRINTF(1, 2);

// `source` names the flag, variable or key in the error.
bool setting_assign(settings *loaded, const setting *row, const char *text, const char *source);
void setting_clear_text(settings *loaded, const setting *row);

// The value as setting_assign reads it, or NULL for none. It may point into `room`.
const char *setting_show(const settings *loaded, const setting *row, setting_text *room);

// "debug|info|warn|error".
setting_text setting_choices(const setting *row);

bool settings_read_file(settings *loaded, const char *path);
bool settings_read_variables(settings *loaded, char *const *envp);

// The value of TENSORD_CONFIG, or NULL.
const char *settings_config_variable(char *const *envp);

typedef struct {
    const char *name;
    bool (*take)(settings *loaded, const char *value, const char *flag);
} kserve_flag;

// KServe's flags count only on a command line of its making, because --workers means something else there.
bool kserve_is_caller(int argc, char *const *argv);
const kserve_flag *kserve_find_flag(const char *flag);

void settings_print_help(void);
bool settings_print_config(const settings *loaded);

#endif
