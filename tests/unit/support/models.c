#include "tests/unit/support/models.h"

#include "server/catalogue/definition/definition.h"

#include <stdio.h>
#include <stdlib.h>

#define ROOM ((size_t)1 << 30)

const td_op *model_pipeline(td_context *context, const char *definition) {
    const definition_sources sources = {.is_shared = true, .has_model_server = true};
    return definition_read(context, "p", span_of_text(definition, strlen(definition)), &sources);
}

void model_rig_start(model_rig *rig, const td_op *op, const char *body) {
    budget_init(&rig->memory, ROOM);
    rig->share = (account){.budget = &rig->memory};
    rig->calls = (model_calls){.memory = &rig->share};
    rig->request = (call_request){.op = op,
                                  .query = "",
                                  .body = (const uint8_t *)body,
                                  .body_size = strlen(body),
                                  .max_body = ROOM,
                                  .max_memory = ROOM,
                                  .models = &rig->calls};
}

void model_rig_answer(model_rig *rig, unsigned status, const char *json_length, byte_span body) {
    upstream_reply *received = &rig->calls.current->transfer.reply;
    *received = (upstream_reply){.status = status, .size = body.size, .capacity = body.size};
    (void)snprintf(received->json_length, sizeof received->json_length, "%s", json_length);
    if (body.size > 0) {
        received->body = account_allocate(&rig->share, body.size, &(td_error){0});
        if (!received->body) {
            abort();
        }
        memcpy(received->body, body.data, body.size);
    }
}

bool model_rig_stop(model_rig *rig) {
    model_calls_release(&rig->calls);
    budget_destroy(&rig->memory);
    return rig->share.used == 0;
}
