// One entry's faults, and the uncommon spellings of its value.
#ifndef SERVER_FORMATS_MTX_ENTRY_H
#define SERVER_FORMATS_MTX_ENTRY_H

#include "server/formats/mtx/lines.h"
#include "server/text/element.h"

typedef enum {
    MTX_SOUND,
    MTX_BAD_ROW,
    MTX_BAD_COLUMN,
    MTX_BAD_VALUE,
    MTX_EXTRA_COLUMN,
    MTX_EXTRA_ENTRY,
    MTX_SKEW_DIAGONAL,
    MTX_NO_NEGATIVE,
} mtx_fault_kind;

typedef struct {
    mtx_fault_kind kind;
    // The entry's first word, and the word at fault.
    const char *line;
    const char *at;
} mtx_fault;

// Stores any spelling of a value: `+1`, `.5`, `5.`, `1.0D+00`, `nan`, `-Inf`. Returns its end, or NULL.
const char *mtx_store_value(const char *at, const char *end, td_dtype dtype, void *data, size_t index);

// Sets the error and gives false.
bool mtx_report_fault(td_context *context, const mtx_file *file, const mtx_target *target,
                      const mtx_fault *fault);

#endif
