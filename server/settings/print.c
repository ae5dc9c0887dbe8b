// --help and --print-config.
#include "server/settings/table.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#define FLAG_WIDTH 24

static void print_flag(const char *flag, const char *value, const char *help, const char *fallback) {
    int width = printf("  %s %s", flag, value);
    if (width > FLAG_WIDTH) {
        printf("\n");
        width = 0;
    }
    printf("%*s%s", FLAG_WIDTH + 2 - width, "", help);
    if (fallback) {
        printf(" (default: %s)", fallback);
    }
    printf("\n");
}

void settings_print_help(void) {
    static const char *const placeholders[] = {
        [SETTING_COUNT] = "N",      [SETTING_SIZE] = "SIZE",        [SETTING_TIME] = "TIME",
        [SETTING_HOST] = "ADDRESS", [SETTING_ORIGIN] = "ORIGIN",    [SETTING_PATH] = "PATH",
        [SETTING_URL] = "URL",      [SETTING_KEY_PREFIX] = "PREFIX"};
    printf("Usage: tensord [FLAG]...\nServes tensor ops over HTTP.\n\n");
    for (const setting *row = setting_table; row->name; row++) {
        print_flag(setting_spell(row->name, SETTING_AS_FLAG).text,
                   row->words ? setting_choices(row).text : placeholders[row->kind], row->help,
                   row->fallback);
    }
    printf("\n");
    print_flag("--config", "PATH", "read settings from a JSON file (or TENSORD_CONFIG)", NULL);
    print_flag("--print-config", "", "print the settings in force as such a file, and exit", NULL);
    print_flag("--check", "", "load the settings and the folder, report every bad file, and exit", NULL);
    print_flag("--health-check", "", "probe a daemon that runs with these settings, and exit", NULL);
    print_flag("--onnx-ops", "", "list the ops that an ONNX graph may use, and exit", NULL);
    print_flag("--version", "", "print the version, and exit", NULL);
    print_flag("--help", "", "print this, and exit", NULL);
    printf("\nA flag (--max-body 256M) beats a variable (TENSORD_MAX_BODY=256M), which beats\n"
           "a key in the file (\"max_body\": \"256M\").\n"
           "A SIZE is bytes, or takes K, M, G or T (powers of 1024). A TIME takes ms, s, m or h.\n");
}

static json_t *value_as_json(const settings *loaded, const setting *row) {
    setting_text room;
    const char *text = setting_show(loaded, row, &room);
    if (!text) {
        return json_null();
    }
    return row->kind == SETTING_COUNT ? json_integer(strtoll(text, NULL, 10)) : json_string(text);
}

bool settings_print_config(const settings *loaded) {
    json_t *root = json_object();
    bool built = true;
    for (const setting *row = setting_table; built && row->name; row++) {
        built = json_object_set_new(root, row->name, value_as_json(loaded, row)) == 0 ||
                settings_fail("cannot print %s as JSON, which holds only UTF-8", row->name);
    }
    if (built) {
        (void)json_dumpf(root, stdout, JSON_INDENT(2));
        printf("\n");
    }
    json_decref(root);
    return built;
}
