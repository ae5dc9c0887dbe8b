#include "server/catalogue/catalogue.h"

#include "server/catalogue/definition/definition.h"
#include "server/log/log.h"
#include "server/text/read_file.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUFFIX ".json"
#define MAX_MEMORY ((size_t)256 << 20)

// Hidden files are an editor's, or the machinery of a Kubernetes volume.
static int is_pipeline_file(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && suffix && strcmp(suffix, SUFFIX) == 0;
}

static td_op *read_pipeline(td_context *context, const char *path, const char *name) {
    size_t size;
    char *content = read_file(path, &size);
    if (!content) {
        td_error_set(&context->error, TD_INVALID_ARGUMENT, "%s", strerror(errno));
        return NULL;
    }
    const char *text = td_copy_text(context, content, size);
    free(content);
    return text ? definition_read(context, name, (byte_span){(const uint8_t *)text, size, NULL},
                                  &(definition_sources){.is_shared = true})
                : NULL;
}

static void serve(catalogue *served, const td_op *op, const char *path) {
    const td_op **place = served->ops;
    while (*place && strcmp((*place)->name, op->name) != 0) {
        place++;
    }
    if (*place) {
        log_message(LOG_LEVEL_WARN, "the pipeline %s takes the place of the built-in op %s", path, op->name);
    }
    *place = op;
}

static bool add_pipeline(catalogue *served, const char *path, const char *file) {
    td_context *context = &served->owner.context;
    const char *name = td_copy_text(context, file, strlen(file) - strlen(SUFFIX));
    if (name && !definition_name_is_valid(name)) {
        return td_invalid(context, "the file's name cannot name an op: " DEFINITION_NAME_RULE);
    }
    if (name && strcmp(name, "none") == 0) {
        return td_invalid(context, "the metrics keep the name none for requests without an op");
    }
    td_op *op = name ? read_pipeline(context, path, name) : NULL;
    if (!op) {
        return false;
    }
    serve(served, op, path);
    if (op->example_request && !(op->example_reply = served->run_example(context, op, MAX_MEMORY))) {
        td_error_prefix(&context->error, "its example fails");
        return false;
    }
    return true;
}

static bool add_all(catalogue *served, const char *folder, struct dirent **files, size_t file_count) {
    td_context *context = &served->owner.context;
    size_t built_in = 0;
    while (td_ops[built_in]) {
        built_in++;
    }
    served->ops = td_allocate_zeroed(context, built_in + file_count + 1, sizeof *served->ops);
    if (!served->ops) {
        return false;
    }
    memcpy(served->ops, td_ops, built_in * sizeof *served->ops);
    for (size_t i = 0; i < file_count; i++) {
        char path[PATH_MAX + NAME_MAX + 2];
        (void)snprintf(path, sizeof path, "%s/%s", folder, files[i]->d_name);
        if (!add_pipeline(served, path, files[i]->d_name)) {
            td_error_prefix(&context->error, "%s", files[i]->d_name);
            return false;
        }
    }
    return true;
}

bool catalogue_load(catalogue *served, const char *folder, team *crew, example_fn *run_example,
                    td_error *error) {
    served->run_example = run_example;
    budget_init(&served->memory, MAX_MEMORY);
    job_init(&served->owner, &served->memory, crew, false);
    served->owner.account.is_small = false;
    struct dirent **files = NULL;
    int count = folder ? scandir(folder, &files, is_pipeline_file, alphasort) : 0;
    if (count < 0) {
        td_error_set(error, TD_INVALID_ARGUMENT, "pipelines: cannot read the folder %s: %s", folder,
                     strerror(errno));
        return false;
    }
    bool loaded = add_all(served, folder, files, (size_t)count);
    if (!loaded) {
        td_error_set(error, TD_INVALID_ARGUMENT, "pipelines: in %s, %s", folder ? folder : "",
                     served->owner.context.error.message);
    }
    for (int i = 0; i < count; i++) {
        free(files[i]);
    }
    free(files);
    page_cache_trim(&served->memory.cache, 0, 0);
    return loaded;
}

void catalogue_free(catalogue *served) {
    job_release(&served->owner);
    budget_destroy(&served->memory);
}
