// The ONNX ops whose meaning changed with the opset, or differs from that of tensord's op. An attribute that
// became an input under the same name, as in Slice or Squeeze, needs nothing here.
#include "server/catalogue/onnx/step.h"

#include <float.h>

// Exporters write an empty tensor for an input that they mean to leave out.
static void drop_if_empty(onnx_step *step, const char *name) {
    const td_tensor *known = step_known(step, step_peek(step, name));
    if (known && known->count == 0) {
        step_take(step, name);
    }
}

// Before opset 11 the bounds are float32 attributes, whose defaults are finite.
td_id onnx_clip(onnx_step *step) {
    if (step->opset < 11) {
        td_id x = step_peek(step, "x");
        td_id low = step_number(step, step_take_number(step, "min", -FLT_MAX));
        td_id high = step_number(step, step_take_number(step, "max", FLT_MAX));
        step_default(step, "min", step_cast_like(step, low, x));
        step_default(step, "max", step_cast_like(step, high, x));
    }
    return step_finish(step);
}

td_id onnx_pad(onnx_step *step) {
    if (step->opset < 11) {
        step_default(step, "constant_value",
                     step_cast_like(step, step_take(step, "value"), step_peek(step, "x")));
    }
    drop_if_empty(step, "constant_value");
    return step_finish(step);
}

// Before opset 13, all axes from `axis` on count as one.
td_id onnx_softmax(onnx_step *step) {
    if (step->opset >= 13) {
        return step_finish(step);
    }
    double axis = step_take_number(step, "axis", 1);
    if (axis == -1) {
        return step_finish(step);
    }
    td_id x = step_require(step, "x");
    td_id shape = STEP_RUN(step, "shape", {"x", x});
    step_default(step, "x", STEP_RUN_OP(step, &onnx_flatten_op, {"x", x}, {"axis", step_number(step, axis)}));
    td_id rows = step_finish(step);
    return STEP_RUN(step, "reshape", {"x", rows}, {"shape", shape}, {"allowzero", step_integer(step, 1)});
}

// tensord widens the sums and products of narrow integers, and ONNX keeps the dtype.
td_id onnx_reduce(onnx_step *step) {
    const td_dtype_set narrow =
        TD_SET(TD_BOOL) | TD_SET(TD_INT8) | TD_SET(TD_INT16) | TD_SET(TD_UINT8) | TD_SET(TD_UINT16);
    td_id x = step_peek(step, "x");
    td_id y = step_finish(step);
    td_dtype_set dtypes = y ? td_graph_dtypes(step->graph, x) : 0;
    if (!dtypes || (dtypes & narrow)) {
        return step_cast_like(step, y, x);
    }
    td_graph_promise_dtypes(step->graph, y, dtypes);
    return y;
}

// ONNX lets these reductions take integers, and tensord's take floats.
td_id onnx_reduce_floats(onnx_step *step) {
    td_id x = step_peek(step, "x");
    td_dtype_set dtypes = x ? td_graph_dtypes(step->graph, x) : 0;
    if (!dtypes || (dtypes & ~TD_INTEGERS)) {
        return step_finish(step);
    }
    step_default(step, "x",
                 STEP_RUN(step, "cast", {"x", step_take(step, "x")}, {"to", step_word(step, "float64")}));
    return step_cast_like(step, step_finish(step), x);
}

// Before opset 11, a negative index is out of range and does not count from the end.
td_id onnx_one_hot(onnx_step *step) {
    if (step->opset < 11) {
        td_id zero = step_integer(step, 0);
        td_id indices = step_cast_like(step, step_require(step, "indices"), zero);
        td_id is_negative = STEP_RUN(step, "less", {"a", indices}, {"b", zero});
        step_default(step, "indices",
                     STEP_RUN(step, "where", {"condition", is_negative}, {"a", step_integer(step, INT64_MAX)},
                              {"b", indices}));
    }
    return step_finish(step);
}

td_id onnx_split(onnx_step *step) {
    drop_if_empty(step, "split");
    if (!step_peek(step, "split")) {
        step_default(step, "num_outputs", step_integer(step, (int64_t)step->use->node->outputs.count));
    }
    return step_finish(step);
}

td_id onnx_non_max_suppression(onnx_step *step) {
    static const char *const zero_by_default[] = {"max_output_boxes_per_class", "iou_threshold"};
    for (size_t i = 0; i < TD_COUNT(zero_by_default); i++) {
        drop_if_empty(step, zero_by_default[i]);
        step_default(step, zero_by_default[i], step_number(step, 0));
    }
    drop_if_empty(step, "score_threshold");
    return step_finish(step);
}

td_id onnx_roi_align(onnx_step *step) {
    if (step->opset < 16) {
        step_default(step, "coordinate_transformation_mode", step_word(step, "output_half_pixel"));
    }
    return step_finish(step);
}

// Opset 20 renamed two modes.
td_id onnx_grid_sample(onnx_step *step) {
    const char *mode = step_word_is(step, "mode", "bilinear")  ? "linear"
                       : step_word_is(step, "mode", "bicubic") ? "cubic"
                                                               : NULL;
    if (mode) {
        step_take(step, "mode");
        step_default(step, "mode", step_word(step, mode));
    }
    return step_finish(step);
}

// ONNX's reference ignores the orientation, and grey keeps its channel axis.
td_id onnx_image_decoder(onnx_step *step) {
    bool is_grey = step_word_is(step, "pixel_format", "Grayscale");
    bool is_bgr = step_word_is(step, "pixel_format", "BGR");
    bool is_known = is_grey || is_bgr || step_word_is(step, "pixel_format", "RGB");
    if (step_take(step, "pixel_format") && !is_known) {
        return td_invalid(step->context, "pixel_format must be RGB, BGR or Grayscale");
    }
    const char *mode = is_bgr ? "bgr" : "rgb";
    td_id pixels =
        STEP_RUN(step, "decode_image", {"x", step_require(step, "x")},
                 {"mode", step_word(step, is_grey ? "gray" : mode)}, {"exif", step_integer(step, 0)});
    return is_grey ? STEP_RUN(step, "unsqueeze", {"x", pixels}, {"axes", step_integer(step, -1)}) : pixels;
}

td_id onnx_max_pool(onnx_step *step) {
    const onnx_node *node = step->use->node;
    step_default(step, "return_indices",
                 step_integer(step, node->outputs.count > 1 && node->outputs.items[1].slot));
    return step_finish(step);
}

td_id onnx_upsample(onnx_step *step) {
    step_default(step, "coordinate_transformation_mode", step_word(step, "asymmetric"));
    step_default(step, "nearest_mode", step_word(step, "floor"));
    return step_finish(step);
}

static bool may_shrink(const td_tensor *scales) {
    if (!scales || scales->dtype != TD_FLOAT32 || scales->count > TD_MAX_RANK) {
        return true;
    }
    for (size_t i = 0; i < scales->count; i++) {
        if (((const float *)scales->data)[i] < 1) {
            return true;
        }
    }
    return false;
}

// Resize of opset 10 is Upsample that may also shrink. Its nearest mode rounds up on the axes that shrink, so
// those are resized first, on their own.
static td_id resize_10(onnx_step *step) {
    td_id scales = step_take(step, "roi"); // The second input got that name in opset 11.
    if (!step_word_is(step, "mode", "linear") && may_shrink(step_known(step, scales))) {
        td_id one = step_number(step, 1);
        td_id shrinking = STEP_RUN(step, "clip", {"x", scales}, {"max", one});
        step_default(step, "x",
                     STEP_RUN(step, "resize", {"x", step_take(step, "x")}, {"scales", shrinking},
                              {"coordinate_transformation_mode", step_word(step, "asymmetric")},
                              {"nearest_mode", step_word(step, "ceil")}));
        scales = STEP_RUN(step, "clip", {"x", scales}, {"min", one});
    }
    step_default(step, "scales", scales);
    return onnx_upsample(step);
}

td_id onnx_resize(onnx_step *step) {
    if (step->opset < 11) {
        return resize_10(step);
    }
    drop_if_empty(step, "roi");
    drop_if_empty(step, "scales");
    drop_if_empty(step, "sizes");
    return step_finish(step);
}
