// Short ways to write the lists in a td_op. Further fields may follow a summary, as in
// TD_PARAMETER("axis", TD_INTEGER, "The axis to index.", .fallback = "0").
#ifndef OPS_CORE_DESCRIPTOR_H
#define OPS_CORE_DESCRIPTOR_H

#include "tensord/op.h"

// clang-format off
#define TD_PARAMETER(its_name, its_kind, ...) {.name = (its_name), .kind = (its_kind), .summary = __VA_ARGS__}
#define TD_RESULT(its_name, ...) {.name = (its_name), .summary = __VA_ARGS__}

#define TD_PARAMETERS(...) (const td_parameter[]){__VA_ARGS__, {0}}
#define TD_RESULTS(...) (const td_result[]){__VA_ARGS__, {0}}
// clang-format on

// The results of an op whose only result is y.
#define TD_Y(...) TD_RESULTS(TD_RESULT("y", __VA_ARGS__))

#endif
