// A pipeline with model steps, whose calls the test answers.
#ifndef TESTS_UNIT_SUPPORT_MODELS_H
#define TESTS_UNIT_SUPPORT_MODELS_H

#include "server/call/model.h"
#include "server/formats/format.h"

// It must not move once it is started.
typedef struct {
    budget memory;
    account share;
    model_calls calls;
    call_request request;
} model_rig;

// Reads a definition as the folder's loader does. NULL with the error set.
const td_op *model_pipeline(td_context *context, const char *definition);

void model_rig_start(model_rig *rig, const td_op *op, const char *body);

// Gives the paused call a copy of this reply. `json_length` is the header's text, or "".
void model_rig_answer(model_rig *rig, unsigned status, const char *json_length, byte_span body);

// False where memory is left on the account.
TD_CHECKED bool model_rig_stop(model_rig *rig);

#endif
