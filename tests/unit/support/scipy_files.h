// Builds SciPy's sparse files without tensord's writer.
#ifndef TESTS_UNIT_SUPPORT_SCIPY_FILES_H
#define TESTS_UNIT_SUPPORT_SCIPY_FILES_H

#include "tests/unit/support/binary_files.h"

// The key "DATA" gives the name "data", which as a key would make the whole object one tensor.
bool read_json_tensors(td_context *context, byte_span json, td_values *tensors);

// In the JSON below, ' stands for ".
byte_span with_double_quotes(td_context *context, const char *json);
td_values tensors_of_json(td_context *context, const char *json);

// The member "format".
byte_span scipy_label(td_context *context, const char *layout);

// An .npz of the JSON object's tensors and the member "format".
byte_span scipy_file(td_context *context, const char *layout, const char *json);

typedef struct {
    const char *layout;
    const char *members;
    // What the file is read as.
    const char *tensors;
} scipy_example;

// Every layout, ending in an empty example.
extern const scipy_example scipy_examples[];

#endif
