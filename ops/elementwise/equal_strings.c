#include "ops/elementwise/equal_strings.h"

#include "ops/core/axes.h"
#include "tensord/strings.h"

#define GRAIN ((size_t)1 << 13)
#define STEP_BYTES ((size_t)1 << 20)

typedef struct {
    const td_context *context;
    const td_tensor *a, *b, *y;
} comparison;

// The element of `x` that broadcasts to this offset in `y`.
static td_string broadcast_at(const td_tensor *x, const td_tensor *y, size_t offset) {
    if (x->count == y->count) {
        return td_string_at(x, offset);
    }
    size_t at = 0;
    for (size_t back = 0, stride = 1; stride < x->count; back++) {
        size_t size = (size_t)td_size_from_end(x, (int)back);
        at += offset % size * stride;
        stride *= size;
        offset /= (size_t)td_size_from_end(y, (int)back);
    }
    return td_string_at(x, at);
}

// The answer means nothing once the job is cancelled, which td_parallel then reports.
static bool are_equal(const td_context *context, td_string a, td_string b) {
    if (a.size != b.size) {
        return false;
    }
    for (size_t at = 0; at < a.size; at += STEP_BYTES) {
        if (td_is_cancelled(context) ||
            memcmp(a.data + at, b.data + at, TD_MIN(a.size - at, STEP_BYTES)) != 0) {
            return false;
        }
    }
    return true;
}

static void compare_piece(void *argument, size_t begin, size_t end) {
    const comparison *task = argument;
    uint8_t *truths = task->y->data;
    for (size_t at = begin; at < end; at++) {
        truths[at] =
            are_equal(task->context, broadcast_at(task->a, task->y, at), broadcast_at(task->b, task->y, at));
    }
}

bool td_equal_strings(td_context *context, const td_tensor *a, const td_tensor *b, const td_tensor *y) {
    return td_parallel(context, y->count, GRAIN, compare_piece, &(comparison){context, a, b, y});
}
