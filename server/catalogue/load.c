#include "server/catalogue/load.h"

#include "server/catalogue/definition/definition.h"
#include "server/catalogue/onnx/onnx.h"
#include "server/formats/values.h"
#include "server/log/log.h"
#include "tensord/model.h"

#include <limits.h>
#include <stdlib.h>

// The most pipelines in a chain in which each calls the next.
#define MAX_NESTING 32
// This much of each pipeline is outside the budget, so that ordinary ones load under the least max_memory.
#define FREE_BYTES ((size_t)64 << 10)
#define MAX_EXAMPLE_BYTES ((size_t)256 << 20)
#define MAX_SHOWN_EXAMPLE ((size_t)1 << 20)

typedef struct {
    const char *suffix;
    size_t max_size;
    // Such a file can be large, and so be written for long.
    bool waits_for_writer;
    td_op *(*read)(td_context *context, const char *name, byte_span bytes, const definition_sources *sources);
} pipeline_reader;

static const pipeline_reader readers[] = {
    {".json", (size_t)4 << 20, false, definition_read},
    {".onnx", (size_t)2 << 30, true, onnx_read},
};

// One pipeline's file. It is unread while it has neither an op nor an error.
typedef struct {
    const char *file_name;
    char name[NAME_MAX + 1];
    folder_file file;
    td_context *arena;
    td_op *op;
    td_error error;
    // The longest chain of pipelines that starts with this one.
    int nesting;
} entry;

typedef struct {
    loader *loader;
    const catalogue *previous;
    catalogue *snapshot;
    entry *entries;
    size_t entry_count;
    // The pipelines that are being read, each for the one before it.
    entry *chain[MAX_NESTING];
    int chain_length;
    bool chain_is_too_long;
} attempt;

// Hidden files are an editor's, or the machinery of a Kubernetes volume.
static const pipeline_reader *reader_for(const char *file_name) {
    const char *suffix = file_name[0] == '.' ? NULL : strrchr(file_name, '.');
    for (size_t i = 0; suffix && i < TD_COUNT(readers); i++) {
        if (strcmp(suffix, readers[i].suffix) == 0) {
            return &readers[i];
        }
    }
    return NULL;
}

static int is_pipeline_file(const struct dirent *listed) {
    return reader_for(listed->d_name) != NULL;
}

static const constant_file *hold_constant(attempt *load, const folder_file *file, td_error *error) {
    constant_file *held = catalogue_find_constant(load->snapshot, file);
    if (held) {
        return held;
    }
    held = catalogue_find_constant(load->previous, file);
    if (held) {
        held->references++;
    } else {
        held = constant_file_load(load->loader->pool, file, error);
    }
    if (held && !catalogue_add_constant(load->snapshot, held)) {
        td_error_set(error, TD_OVERLOADED, "the system has no memory to load it with");
        return NULL;
    }
    return held;
}

static const constant_file *hold_named(attempt *load, td_context *context, const char *name, bool is_raw) {
    folder_file file;
    const constant_file *held = NULL;
    if (folder_find(&load->loader->source, name, &file, &context->error)) {
        file.is_raw = is_raw;
        held = hold_constant(load, &file, &context->error);
    }
    if (!held) {
        td_error_prefix(&context->error, "%.200s", name);
    }
    return held;
}

static bool read_bytes(void *data, td_context *context, const char *name, byte_span *bytes) {
    const constant_file *held = hold_named(data, context, name, true);
    if (held) {
        *bytes = (byte_span){held->tensors.items->tensor.data, held->tensors.items->tensor.count, NULL};
    }
    return held != NULL;
}

static bool read_constant(void *data, td_context *context, const char *name, td_values *tensors) {
    const constant_file *held = hold_named(data, context, name, false);
    if (!held) {
        return false;
    }
    for (size_t i = 0; i < held->tensors.count; i++) {
        if (!values_add_as(context, tensors, &held->tensors.items[i], held->tensors.items[i].name)) {
            return false;
        }
    }
    return true;
}

static bool check_no_cycle(const attempt *load, td_context *context, const entry *called) {
    int start = 0;
    while (start < load->chain_length && load->chain[start] != called) {
        start++;
    }
    if (start == load->chain_length) {
        return true;
    }
    td_error_set(&context->error, TD_INVALID_ARGUMENT, "the pipelines form a cycle: ");
    for (int i = start; i < load->chain_length; i++) {
        td_error_append(&context->error, "%s calls ", load->chain[i]->name);
    }
    td_error_append(&context->error, "%s", called->name);
    return false;
}

// Whether the cause may go away by itself.
static bool is_passing(const td_error *error) {
    return error->code == TD_OVERLOADED || error->code == TD_SHUTTING_DOWN;
}

static void read_entry(attempt *load, entry *wanted);

static entry *entry_named(const attempt *load, const char *name) {
    for (size_t i = 0; i < load->entry_count; i++) {
        if (strcmp(load->entries[i].name, name) == 0) {
            return &load->entries[i];
        }
    }
    return NULL;
}

static const td_op *find_pipeline(void *data, td_context *context, const char *name) {
    attempt *load = data;
    entry *called = entry_named(load, name);
    if (!called) {
        catalogue_fail_no_pipeline(context, name);
        return NULL;
    }
    if (!check_no_cycle(load, context, called)) {
        return NULL;
    }
    load->chain_is_too_long = load->chain_length == MAX_NESTING;
    if (!load->chain_is_too_long) {
        read_entry(load, called);
    }
    if (load->chain_is_too_long || (called->op && called->nesting == MAX_NESTING)) {
        td_error_set(&context->error, TD_INVALID_ARGUMENT, "pipelines are nested more than %d deep",
                     MAX_NESTING);
        return NULL;
    }
    if (!called->op) {
        td_error_set(&context->error, called->error.code, "it calls %s, which %s", called->file_name,
                     is_passing(&called->error) ? "cannot be read yet" : "has an error");
        return NULL;
    }
    entry *caller = load->chain[load->chain_length - 1];
    caller->nesting = TD_MAX(caller->nesting, called->nesting + 1);
    return called->op;
}

// The call runs in an arena of its own, so that only its reply's text stays.
static bool run_example(const loader *self, td_context *arena, td_op *op) {
    td_context *scratch = arena_open(self->pool, FREE_BYTES, &arena->error);
    const char *text = scratch ? self->run_example(scratch, op, MAX_EXAMPLE_BYTES) : NULL;
    if (text && strlen(text) > MAX_SHOWN_EXAMPLE) {
        op->example_request = NULL; // A description must not print a large constant.
    } else if (text) {
        op->example_reply = td_copy_text(arena, text, strlen(text));
    } else if (scratch) {
        td_error_set(&arena->error, scratch->error.code, "its example fails: %s", scratch->error.message);
    }
    arena_close(scratch);
    return arena->error.code == TD_OK;
}

static bool check_name(td_context *context, const char *name) {
    if (!definition_name_is_valid(name)) {
        return td_invalid(context, "the file's name cannot name an op: " DEFINITION_NAME_RULE);
    }
    return strcmp(name, "none") != 0 ||
           td_invalid(context, "the metrics keep the name none for requests without an op");
}

static td_op *read_pipeline(attempt *load, const entry *wanted) {
    td_context *arena = wanted->arena;
    const pipeline_reader *reader = reader_for(wanted->file_name);
    const char *name = td_copy_text(arena, wanted->name, strlen(wanted->name));
    byte_span bytes;
    if (!name || !check_name(arena, name) || !folder_read(arena, &wanted->file, reader->max_size, &bytes) ||
        (reader->waits_for_writer && !folder_check_no_writer(arena, &wanted->file))) {
        return NULL;
    }
    // Jobs on many threads may borrow these bytes, so they must not count references to them.
    bytes.buffer = NULL;
    const definition_sources sources = {
        find_pipeline, read_constant,     read_bytes,
        load,          .is_shared = true, .has_model_server = load->loader->has_model_server};
    td_op *op = reader->read(arena, name, bytes, &sources);
    // Loading calls no model, so the example of a pipeline that has one stays without a reply.
    return op && (!op->example_request || td_op_models(op).count > 0 || run_example(load->loader, arena, op))
               ? op
               : NULL;
}

static void read_entry(attempt *load, entry *wanted) {
    if (wanted->op || wanted->error.code != TD_OK) {
        return;
    }
    wanted->arena = arena_open(load->loader->pool, FREE_BYTES, &wanted->error);
    if (!wanted->arena) {
        return;
    }
    wanted->nesting = 1;
    load->chain[load->chain_length++] = wanted;
    wanted->op = read_pipeline(load, wanted);
    load->chain_length--;
    if (wanted->op) {
        return;
    }
    // Only the start of a chain that is too long is sure to be at fault. The others are read again later.
    if (!load->chain_is_too_long || load->chain_length == 0) {
        wanted->error = wanted->arena->error;
        load->chain_is_too_long = false;
    }
    arena_close(wanted->arena);
    wanted->arena = NULL;
}

// All files are stamped before any is read, so that the final look notices a folder swapped in between.
static bool read_entries(attempt *load, struct dirent **listed) {
    loader *self = load->loader;
    for (size_t i = 0; i < load->entry_count; i++) {
        entry *each = &load->entries[i];
        each->file_name = listed[i]->d_name;
        memcpy(each->name, each->file_name, (size_t)(strrchr(each->file_name, '.') - each->file_name));
        if (!folder_find(&self->source, each->file_name, &each->file, &self->obstacle)) {
            return false;
        }
    }
    for (size_t i = 0; i < load->entry_count; i++) {
        entry *each = &load->entries[i];
        read_entry(load, each);
        if (is_passing(&each->error)) {
            td_error_set(&self->obstacle, each->error.code, "%s: %s", each->file_name, each->error.message);
            return false;
        }
    }
    if (folder_has_changed(&self->source)) {
        td_error_set(&self->obstacle, TD_OVERLOADED, "the folder changed while it was read");
        return false;
    }
    return true;
}

static bool check_alone_with_name(const attempt *load, entry *each) {
    const entry *first = entry_named(load, each->name);
    if (first != each && first->op && each->op) {
        td_error_set(&each->error, TD_INVALID_ARGUMENT, "%s is served as %s already; rename one of them",
                     first->file_name, each->name);
        return false;
    }
    return true;
}

// A JSON file that a pipeline names as a constant need not be a pipeline too.
static load_outcome report_bad_files(const attempt *load) {
    load_outcome outcome = LOAD_DONE;
    for (size_t i = 0; i < load->entry_count; i++) {
        entry *each = &load->entries[i];
        if (each->op ? !check_alone_with_name(load, each)
                     : !catalogue_find_constant(load->snapshot, &each->file)) {
            td_error_prefix(&each->error, "%s", each->file_name);
            load->loader->report(load->loader->source.path, each->error.message);
            outcome = LOAD_FAILED;
        }
    }
    return outcome;
}

static load_outcome fill_snapshot(attempt *load, struct dirent **listed) {
    load_outcome outcome = read_entries(load, listed) ? report_bad_files(load) : LOAD_POSTPONED;
    for (size_t i = 0; i < load->entry_count; i++) {
        const entry *each = &load->entries[i];
        if (each->op && !catalogue_add_pipeline(load->snapshot, each->op, each->arena) &&
            outcome == LOAD_DONE) {
            log_message(LOG_LEVEL_WARN, "the pipeline %s takes the place of the built-in op %s",
                        each->file.path, each->name);
        }
    }
    return outcome;
}

load_outcome loader_run(loader *self, const catalogue *previous, catalogue **loaded) {
    struct dirent **listed;
    self->obstacle = (td_error){0};
    self->source.is_listed = is_pipeline_file;
    arena_pool_begin_load(self->pool);
    if (!folder_list(&self->source, &listed, &self->obstacle)) {
        if (is_passing(&self->obstacle)) {
            return LOAD_POSTPONED;
        }
        self->report(self->source.path, self->obstacle.message);
        return LOAD_FAILED;
    }
    size_t count = (size_t)self->source.listed_count;
    attempt load = {self, previous, catalogue_new(count), calloc(count + 1, sizeof(entry)),
                    .entry_count = count};
    load_outcome outcome = load.snapshot && load.entries ? fill_snapshot(&load, listed) : LOAD_POSTPONED;
    if (outcome == LOAD_POSTPONED) {
        td_error_set(&self->obstacle, TD_OVERLOADED, "the system has no memory to load it with");
    }
    if (outcome == LOAD_DONE) {
        *loaded = load.snapshot;
    } else {
        catalogue_release(load.snapshot);
    }
    for (size_t i = 0; i < count; i++) {
        free(listed[i]);
    }
    free(listed);
    free(load.entries);
    return outcome;
}
