// decode_image into resize_image or letterbox. Those get the files, and resize the rows as they are decoded.
#include "ops/core/fusion.h"
#include "ops/image/decode_image.h"
#include "ops/image/images.h"
#include "ops/image/upright.h"
#include "tensord/image_files.h"

#include <string.h>

extern const td_op td_op_decode_image, td_op_resize_image, td_op_letterbox;

typedef struct {
    td_tensor files, pixels;
} undecoded;

// The consumers turn every file upright, and a batch that decode_image would refuse is left to it.
static bool decodes_alike(const image_list *images, bool turns) {
    for (size_t i = 0; i < images->count; i++) {
        const image_header *header = &images->headers[i];
        image_turn turn = header->turn;
        if ((!turns && (turn.flips_rows || turn.flips_columns || turn.transposes)) ||
            upright_height(header) != upright_height(images->headers) ||
            upright_width(header) != upright_width(images->headers)) {
            return false;
        }
    }
    return true;
}

static bool describe(td_context *context, const td_node *decode, const void *prepared, void **state,
                     td_tensor *y) {
    (void)prepared;
    const td_argument *arguments = decode->arguments;
    const td_tensor *x = &arguments[X].tensor;
    bool is_bytes = x->dtype == TD_UINT8 && x->rank == 1;
    image_list images;
    if ((x->dtype != TD_STRING && !is_bytes) || arguments[MODE].integer != IMAGE_RGB ||
        arguments[BACKGROUND].present || !image_list_read(context, &arguments[X], true, &images) ||
        !decodes_alike(&images, arguments[EXIF].integer)) {
        return false;
    }
    undecoded *source = *state = td_allocate(context, 1, sizeof *source);
    if (!source || !image_list_describe(context, &images, y)) {
        return false;
    }
    *source = (undecoded){*x, *y};
    return !is_bytes || td_image_files_from_bytes(context, x, &source->files);
}

static bool run(td_context *context, void *state, const td_node *consumer, td_tensor *results) {
    const undecoded *source = state;
    const td_op *op = consumer->op;
    const td_tensor *x = &consumer->arguments[X].tensor;
    if (x->rank != source->pixels.rank ||
        memcmp(x->shape, source->pixels.shape, (size_t)x->rank * sizeof *x->shape) != 0) {
        return false;
    }
    size_t count = td_op_parameter_count(op);
    td_argument *arguments = td_allocate(context, count, sizeof *arguments);
    if (!arguments) {
        return false;
    }
    memcpy(arguments, consumer->arguments, count * sizeof *arguments);
    arguments[X].tensor = source->files;
    // A draft changes the pixels of a file, and does nothing to those that a step has decoded.
    const td_parameter *draft = td_op_parameter(op, "draft");
    if (draft) {
        arguments[draft - op->parameters].integer = false;
    }
    return op->run(context, &(td_node){op, arguments, consumer->result_count}, results);
}

const td_fusion td_fuse_decode_resize = {
    &td_op_decode_image, {&td_op_resize_image, &td_op_letterbox}, describe, run, NULL};
