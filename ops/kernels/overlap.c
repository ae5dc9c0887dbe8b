#include "ops/kernels/overlap.h"

// This many kept boxes are tested without a branch.
#define BLOCK 64

enum { LOW, HIGH = 2, AREA = 4 };

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_LOOPS(name, real, flag)                                                                       \
    TD_INLINE void read_##name(const overlap_rule *rule, const real *box, real *fields) {                    \
        for (int axis = 0; axis < 2; axis++) {                                                               \
            real first = box[axis], second = box[axis + 2];                                                  \
            real least = first > second ? second : first, greatest = first > second ? first : second;        \
            fields[LOW + axis] = rule->is_centred ? first - second / 2 : least;                              \
            fields[HIGH + axis] = rule->is_centred ? first + second / 2 : greatest;                          \
        }                                                                                                    \
        fields[AREA] = (fields[HIGH] - fields[LOW]) * (fields[HIGH + 1] - fields[LOW + 1]);                  \
    }                                                                                                        \
                                                                                                             \
    TD_INLINE real shared_length_##name(const real *own, const real *other, size_t stride) {                 \
        real length = TD_MIN(other[HIGH * stride], own[HIGH]) - TD_MAX(other[LOW * stride], own[LOW]);       \
        return TD_MAX(length, 0);                                                                            \
    }                                                                                                        \
                                                                                                             \
    static bool overlaps_##name(const overlap_rule *rule, const kept_boxes *kept, size_t first,              \
                                const void *box) {                                                           \
        real own[OVERLAP_FIELDS], threshold = (real)rule->threshold;                                         \
        read_##name(rule, box, own);                                                                         \
        size_t stride = kept->capacity;                                                                      \
        flag found = 0;                                                                                      \
        for (; first < kept->count && !found; first += BLOCK) {                                              \
            const real *others = (const real *)kept->fields + first;                                         \
            for (size_t i = 0, count = TD_MIN(BLOCK, kept->count - first); i < count; i++) {                 \
                real shared = shared_length_##name(own, others + i, stride) *                                \
                              shared_length_##name(own + 1, others + stride + i, stride);                    \
                found |= shared / (own[AREA] + others[AREA * stride + i] - shared) > threshold ? -1 : 0;     \
            }                                                                                                \
        }                                                                                                    \
        return found;                                                                                        \
    }                                                                                                        \
                                                                                                             \
    static void keep_##name(const overlap_rule *rule, kept_boxes *kept, const void *box) {                   \
        real own[OVERLAP_FIELDS];                                                                            \
        read_##name(rule, box, own);                                                                         \
        for (size_t field = 0; field < OVERLAP_FIELDS; field++) {                                            \
            ((real *)kept->fields)[field * kept->capacity + kept->count] = own[field];                       \
        }                                                                                                    \
        kept->count++;                                                                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_LOOPS(float32, float, int32_t)
DEFINE_LOOPS(float64, double, int64_t)

const overlap_table TD_KERNELS(overlap_kernels) = {{overlaps_float32, keep_float32},
                                                   {overlaps_float64, keep_float64}};
