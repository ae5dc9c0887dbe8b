// The routes of Triton's system shared-memory extension. Mapping and unmapping are jobs, to spare the loop.
#include "server/api/json_tree.h"
#include "server/api/routes.h"
#include "server/call/inference/shared.h"

typedef struct {
    // One byte more than a name may have, so that a longer one matches nothing. Empty for all regions.
    char text[MAX_REGION_TEXT + 2];
} region_name;

static region_name name_in_path(const request *incoming) {
    static const char before[] = SHARED_MEMORY_PATH "/region/";
    region_name name = {""};
    if (strncmp(incoming->path, before, strlen(before)) == 0) {
        const char *start = incoming->path + strlen(before);
        memcpy(name.text, start, TD_MIN(strcspn(start, "/"), sizeof name.text - 1));
    }
    return name;
}

static bool check_on(const server *daemon, request *incoming) {
    if (!daemon->settings.shared_memory) {
        request_fail(
            incoming, TD_NOT_FOUND,
            "shared memory is off; turn it on with a prefix for the keys, as in --shared-memory /tensord-");
    }
    return daemon->settings.shared_memory != NULL;
}

typedef struct {
    region_name wanted;
    json_t *list;
} listing;

static void list_region(const shared_region *region, void *state) {
    listing *found = state;
    if (!*found->wanted.text || strcmp(found->wanted.text, region->name) == 0) {
        found->list =
            with_item(found->list, json_pack("{ss ss sI sI}", "name", region->name, "key", region->key,
                                             "offset", (json_int_t)region->range.offset, "byte_size",
                                             (json_int_t)region->range.size));
    }
}

void answer_region_status(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    if (!check_on(daemon, incoming)) {
        return;
    }
    listing found = {name_in_path(incoming), json_array()};
    regions_each(list_region, &found);
    if (*found.wanted.text && found.list && json_array_size(found.list) == 0) {
        json_decref(found.list);
        request_fail(incoming, TD_NOT_FOUND, "there is no shared memory region \"%.64s\"", found.wanted.text);
    } else {
        request_answer_owned(incoming, MEDIA_JSON, tree_text(found.list));
    }
}

// The reply is made first, so that nothing can fail once the table has changed.
static bool reply_done(struct job *job) {
    job->reply.media_type = MEDIA_JSON;
    return reply_text(&job->context, &job->reply, "{}\n");
}

static bool run_register(struct job *job) {
    return reply_done(job) && shared_register(&job->context, name_in_path(job->owner).text,
                                              job->body ? job->body : (const uint8_t *)"", job->body_size);
}

static bool run_unregister(struct job *job) {
    if (!reply_done(job)) {
        return false;
    }
    region_name name = name_in_path(job->owner);
    regions_unregister(*name.text ? name.text : NULL);
    return true;
}

static void start(const server *daemon, request *incoming, job_fn *run) {
    if (check_on(daemon, incoming) && (daemon->phase != CUTTING_OFF || check_serving(daemon, incoming))) {
        request_start_job(incoming, run);
    }
}

void answer_register_region(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    start(daemon, incoming, run_register);
}

void answer_unregister_region(server *daemon, request *incoming, const td_op *op) {
    (void)op;
    start(daemon, incoming, run_unregister);
}
