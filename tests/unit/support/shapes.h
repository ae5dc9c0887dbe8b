// Shapes for property tests.
#ifndef TESTS_UNIT_SUPPORT_SHAPES_H
#define TESTS_UNIT_SUPPORT_SHAPES_H

#include "tests/unit/support/support.h"

typedef struct {
    int rank;
    int64_t sizes[TD_MAX_RANK];
} test_shape;

// Mostly of rank 0 to 5, with short and long axes in any place; now and then empty, or of any rank.
static inline test_shape random_shape(test_random *random, int64_t most_elements) {
    test_shape shape = {(int)random_between(random, 0, random_bits(random) % 8 ? 5 : TD_MAX_RANK), {0}};
    int64_t room = most_elements;
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t longest = shape.rank <= 5 && random_bits(random) % 3 == 0 ? 150 : 4;
        int64_t size = random_between(random, 1, axis == shape.rank - 1 ? room : TD_MIN(longest, room));
        int place = (int)random_between(random, 0, axis);
        room /= size;
        shape.sizes[axis] = shape.sizes[place];
        shape.sizes[place] = random_bits(random) % 100 ? size : 0;
    }
    return shape;
}

#endif
