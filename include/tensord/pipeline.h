// A pipeline is a plan of steps that looks like any other op.
#ifndef TENSORD_PIPELINE_H
#define TENSORD_PIPELINE_H

#include "tensord/op.h"

#define TD_MAX_STEPS 256

typedef struct {
    // `name` and `from` may be NULL.
    const char *name;
    const char *op;
    const char *from;
    // A word that starts with `$` is a reference.
    td_values args;
} td_step_source;

// A definition as it was written, not yet checked.
typedef struct {
    const char *name;
    const char *summary;
    // Names alone.
    td_values arguments;
    td_values defaults;
    // Each default's JSON, as a word. One that is `null` is here alone, and makes its argument optional.
    td_values default_texts;
    td_step_source *steps;
    size_t step_count;
    // References. With none, the last step's results are returned.
    td_values results;
} td_pipeline_source;

// Checks every name and reference. The op borrows from `source`, and lasts as long as the caller's scope.
TD_CHECKED td_op *td_pipeline_compile(td_context *context, const td_pipeline_source *source);

// Lets jobs of other contexts run the op side by side. Its own context must outlive them.
void td_pipeline_share(td_op *pipeline);

// Puts the step's name, or else its number, before the error.
void td_pipeline_blame_step(td_context *context, const char *name, size_t index);

// Whether the text may name a pipeline, a step, an argument or a result. Such a name is safe in a path, a
// query, a header and a metric's label.
bool td_pipeline_name_is_valid(const char *name);
#define TD_PIPELINE_NAME_RULE "a name is a letter and up to 63 more letters, digits, _ or -"

#endif
