// What the operator and the machine supply, and the log's escaping. The input's first line names the parser.
#include "server/api/tokens.h"
#include "server/log/line.h"
#include "server/settings/machine.h"
#include "server/settings/table.h"
#include "server/text/read_file.h"
#include "tests/fuzz/support/scratch_files.h"
#include "tests/unit/support/host.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WORDS 16

// Every value that was taken is in its range, and is taken again as it is shown.
static void check_values(const settings *loaded) {
    settings again = {0};
    for (const setting *row = setting_table; row->name; row++) {
        setting_text room;
        setting_text other_room;
        const char *shown = setting_show(loaded, row, &room);
        fuzz_require(!shown || (setting_assign(&again, row, shown, row->name) &&
                                strcmp(shown, setting_show(&again, row, &other_room)) == 0),
                     "%s is shown as \"%s\", which does not read back", row->name, shown);
    }
    settings_free(&again);
}

static void load(int argc, char *const *argv, char *const *envp) {
    settings loaded;
    if (settings_load(&loaded, argc, argv, envp) == SETTINGS_SERVE) {
        check_values(&loaded);
    }
    settings_free(&loaded);
}

// A line is a variable if it starts with T, else a word of the command. None may name a file to open.
static void try_command(td_context *scratch, byte_span input) {
    char *argv[MAX_WORDS + 2] = {"tensord"};
    char *envp[MAX_WORDS + 1] = {0};
    int argc = 1;
    for (int i = 0, variables = 0; i < MAX_WORDS && input.size > 0; i++) {
        char *word = take_until(scratch, &input, '\n');
        if (!strstr(word, "--config") && !strstr(word, "TENSORD_CONFIG=")) {
            *(word[0] == 'T' ? &envp[variables++] : &argv[argc++]) = word;
        }
    }
    load(argc, argv, envp);
}

static void try_file(td_context *scratch, byte_span input) {
    (void)scratch;
    scratch_path path = scratch_write("settings.json", input);
    load(3, (char *[]){"tensord", "--config", path.text, NULL}, NULL);
}

// An Authorization header on one line, then the file.
static void try_tokens(td_context *scratch, byte_span input) {
    const char *header = take_until(scratch, &input, '\n');
    token_list tokens = {0};
    td_error error = {0};
    if (!tokens_load(&tokens, scratch_write("tokens", input).text, &error)) {
        fuzz_require(error.code == TD_INVALID_ARGUMENT && error.message[0], "a token file fails in silence");
        return;
    }
    bool listed = false;
    for (const char *token = tokens.text; token < tokens.text + tokens.size; token += strlen(token) + 1) {
        fuzz_require(*token && memmem(input.data, input.size, token, strlen(token)), "a made-up token");
        listed |= strstr(header, token) != NULL;
    }
    fuzz_require(!tokens_accept(&tokens, header) || listed, "\"%s\" is accepted with no token", header);
    tokens_free(&tokens);
}

// The files' texts, set apart by form feeds.
static void try_cgroups(td_context *scratch, byte_span input) {
    static const char *const names[] = {"proc/self/cgroup",
                                        "proc/self/mountinfo",
                                        "cg/a/cpu.max",
                                        "cg/memory.max",
                                        "cg/cpu.cfs_quota_us",
                                        "cg/cpu.cfs_period_us",
                                        "cg/a/memory.limit_in_bytes"};
    for (size_t i = 0; i < TD_COUNT(names); i++) {
        const char *text = take_until(scratch, &input, '\f');
        // Two dots, plain or in octal, could lead out of the scratch folder.
        if (strstr(text, "..") || strstr(text, "\\056") || strstr(text, "\\456")) {
            return;
        }
        scratch_write(names[i], span_of_string(text));
    }
    machine_limits limits = machine_limits_in_cgroups(scratch_path_of("").text, (machine_limits){16, 9000});
    fuzz_require(limits.cpus >= 1 && limits.cpus <= 16 && limits.memory >= 1 && limits.memory <= 9000,
                 "cgroups raised a limit, or made it 0");
}

static void check_log_line(const char *text, log_format style) {
    log_line line;
    log_line_begin(&line, style, LOG_LEVEL_INFO, style == LOG_FORMAT_TEXT, text);
    for (int i = 0; i < LOG_MOST_FIELDS; i++) {
        log_line_text(&line, "error", text);
    }
    log_line_end(&line);
    fuzz_require(line.size <= sizeof line.text && line.text[line.size - 1] == '\n', "a log line has no end");
    for (size_t i = 0; i + 1 < line.size; i++) {
        fuzz_require((uint8_t)line.text[i] >= ' ' && line.text[i] != 0x7F, "a control character is logged");
    }
    json_t *read = style == LOG_FORMAT_JSON ? json_loadb(line.text, line.size, 0, NULL)
                                            : json_stringn(line.text, line.size);
    fuzz_require(read, "a log line is not valid JSON or UTF-8: %.*s", (int)line.size, line.text);
    json_decref(read);
}

static void try_log(td_context *scratch, byte_span input) {
    const char *text = take_until(scratch, &input, '\0');
    check_log_line(text, LOG_FORMAT_TEXT);
    check_log_line(text, LOG_FORMAT_JSON);
}

void fuzz_one(byte_span input) {
    static const struct {
        const char *name;
        void (*run)(td_context *scratch, byte_span input);
    } parsers[] = {{"command", try_command},
                   {"file", try_file},
                   {"tokens", try_tokens},
                   {"cgroups", try_cgroups},
                   {"log", try_log}};
    td_context *scratch = test_context_new(false, 1);
    const char *name = take_until(scratch, &input, '\n');
    for (size_t i = 0; i < TD_COUNT(parsers); i++) {
        if (strcmp(name, parsers[i].name) == 0) {
            parsers[i].run(scratch, input);
        }
    }
    test_context_free(scratch);
}

void fuzz_write_seeds(void) {
    byte_span none = span_of_string("");
    for (const setting *row = setting_table; row->name; row++) {
        const char *value = row->fallback ? row->fallback : "1.5M";
        seed_add(none, "command\n%s\n%s\n", setting_spell(row->name, SETTING_AS_FLAG).text, value);
        seed_add(none, "command\n%s=%s\n", setting_spell(row->name, SETTING_AS_VARIABLE).text, value);
        seed_add(none, "file\n{\"%s\": \"%s\"}", row->name, value);
    }
    size_t size;
    char *example = read_file("config/tensord.json", &size);
    fuzz_require(example, "cannot read config/tensord.json");
    seed_add(span_of_string(example), "file\n");
    free(example);
    seed_add(none, "command\n--host=[::1]\n--cors-origin=https://app.example.com\n--print-config\n");
    seed_add(none, "tokens\nBearer two\n\xEF\xBB\xBF# A comment\r\none\r\n\n  two \n");
    seed_add(none,
             "cgroups\n0::/a\n\f30 25 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n\f250 100\n\f4000\n");
    seed_add(none, "cgroups\n4:cpu,memory:/t/a\n\f1 2 0:3 /t /c\\147 rw - cgroup x rw,cpu\n\f\f\f30\f10\f99");
    seed_add(none, "log\na=\"b\"\\\n\x1B\xC2\x85\xE2\x80\xA8\xF0\x9F\x98\x80\xFF");
    seed_add(none, "log\n%*s\xE2\x80\xA8", LOG_TEXT_LIMIT - 1, "");
}
