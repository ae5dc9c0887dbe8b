#include "server/catalogue/catalogue.h"

#include <stdlib.h>

catalogue *catalogue_new(size_t most_pipelines) {
    size_t built_in = 0;
    while (td_ops[built_in]) {
        built_in++;
    }
    catalogue *snapshot = malloc(sizeof *snapshot);
    const td_op **ops = calloc(built_in + most_pipelines + 1, sizeof(const td_op *));
    catalogue_pipeline *pipelines = calloc(most_pipelines + 1, sizeof *pipelines);
    if (!snapshot || !ops || !pipelines) {
        free(snapshot);
        free(ops);
        free(pipelines);
        return NULL;
    }
    memcpy(ops, td_ops, built_in * sizeof(const td_op *));
    *snapshot = (catalogue){.references = 1, .ops = ops, .pipelines = pipelines};
    return snapshot;
}

// The place of the op with this name, or else of the final NULL.
static const td_op **place_of(const catalogue *snapshot, const char *name) {
    const td_op **place = snapshot->ops;
    while (*place && strcmp((*place)->name, name) != 0) {
        place++;
    }
    return place;
}

bool catalogue_add_pipeline(catalogue *snapshot, const td_op *op, td_context *arena) {
    const td_op **place = place_of(snapshot, op->name);
    bool is_new = *place == NULL;
    *place = op;
    snapshot->pipelines[snapshot->pipeline_count++] = (catalogue_pipeline){op, arena};
    return is_new;
}

bool catalogue_add_constant(catalogue *snapshot, constant_file *loaded) {
    constant_file **list =
        reallocarray(snapshot->constants, snapshot->constant_count + 1, sizeof(constant_file *));
    if (!list) {
        constant_file_release(loaded);
        return false;
    }
    list[snapshot->constant_count++] = loaded;
    snapshot->constants = list;
    return true;
}

catalogue *catalogue_pin(catalogue *snapshot) {
    snapshot->references++;
    return snapshot;
}

void catalogue_release(catalogue *snapshot) {
    if (!snapshot || --snapshot->references > 0) {
        return;
    }
    for (size_t i = 0; i < snapshot->pipeline_count; i++) {
        arena_close(snapshot->pipelines[i].arena);
    }
    for (size_t i = 0; i < snapshot->constant_count; i++) {
        constant_file_release(snapshot->constants[i]);
    }
    free(snapshot->ops);
    free(snapshot->pipelines);
    free(snapshot->constants);
    free(snapshot->ops_text);
    free(snapshot->openapi_text);
    free(snapshot);
}

const td_op *catalogue_find_op(const catalogue *snapshot, const char *name) {
    return *place_of(snapshot, name);
}

const td_op *catalogue_find_pipeline(const catalogue *snapshot, const char *name) {
    for (size_t i = 0; snapshot && i < snapshot->pipeline_count; i++) {
        if (strcmp(snapshot->pipelines[i].op->name, name) == 0) {
            return snapshot->pipelines[i].op;
        }
    }
    return NULL;
}

constant_file *catalogue_find_constant(const catalogue *snapshot, const folder_file *file) {
    for (size_t i = 0; snapshot && i < snapshot->constant_count; i++) {
        if (constant_file_is(snapshot->constants[i], file)) {
            return snapshot->constants[i];
        }
    }
    return NULL;
}

void catalogue_fail_no_pipeline(td_context *context, const char *name) {
    td_error_set(&context->error, TD_INVALID_ARGUMENT, "the folder has no pipeline \"%.64s\"%s", name,
                 td_op_find(name) ? "; a built-in op goes under the key \"op\"" : "");
}

size_t catalogue_bytes(const catalogue *snapshot) {
    size_t bytes = 0;
    for (size_t i = 0; i < snapshot->pipeline_count; i++) {
        bytes += arena_bytes(snapshot->pipelines[i].arena);
    }
    for (size_t i = 0; i < snapshot->constant_count; i++) {
        bytes += arena_bytes(snapshot->constants[i]->arena);
    }
    return bytes;
}
