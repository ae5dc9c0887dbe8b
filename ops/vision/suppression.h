// Greedy suppression in contests, whose boxes do not meet those of any other contest.
#ifndef OPS_VISION_SUPPRESSION_H
#define OPS_VISION_SUPPRESSION_H

#include "ops/core/descriptor.h"
#include "ops/kernels/overlap.h"
#include "ops/kernels/rank.h"

// A piece looks at this many scores or pairs of boxes.
#define SUPPRESSION_PIECE ((size_t)1 << 17)

// An op's first parameters. Its own follow from SUPPRESSION_PARAMETERS on.
enum { X, SCORES, MAX_OUTPUT, IOU_THRESHOLD, SCORE_THRESHOLD, CENTER_POINT_BOX, SUPPRESSION_PARAMETERS };

// The last three of them.
#define SUPPRESSION_RULES                                                                                    \
    TD_PARAMETER("iou_threshold", TD_REAL,                                                                   \
                 "From 0 to 1. A box goes if its intersection over union with a kept one is above this."),   \
        TD_PARAMETER("score_threshold", TD_REAL, "Only boxes with a score above this take part.",            \
                     .optional = true),                                                                      \
        TD_PARAMETER("center_point_box", TD_BOOLEAN, "Whether a box is its centre and then its two sizes.",  \
                     .fallback = "false")

// An op sets the first three fields, and zeroes the others. It lists candidates by rising index.
typedef struct {
    // Those that wait, then those that are drawn, best last. The kept ones gather at the end.
    ranked *candidates;
    size_t count;
    // The number of the box for which a candidate's index 0 stands.
    size_t first_box;
    size_t waiting, drawn;
    kept_boxes kept;
} contest;

typedef struct {
    const atomic_int *cancel;
    td_tensor boxes;
    const td_tensor *scores;
    // The most boxes that a contest keeps.
    size_t limit;
    const rank_table *ranks;
    ranking order;
    // With a score threshold, the key that a candidate must exceed.
    bool has_bar;
    int64_t bar;
    const overlap_loops *loops;
    overlap_rule rule;
    contest *contests, **open;
    size_t contest_count, open_count;
} suppression;

// Checks the thresholds, and gives a task with no contests.
TD_CHECKED bool suppression_start(td_context *context, const td_argument *arguments, suppression *task);

// Counts the candidates among `length` scores from number `start` on, and lists them unless `list` is NULL.
size_t suppression_find_candidates(const suppression *task, size_t start, size_t length, ranked *list);

TD_CHECKED bool suppression_play(td_context *context, suppression *task);

// Place 0 is the best.
static inline ranked contest_winner(const contest *one, size_t place) {
    return one->candidates[one->count - 1 - place];
}

#endif
