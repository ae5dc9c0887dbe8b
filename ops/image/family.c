#include "tensord/op.h"

extern const td_op td_op_decode_image, td_op_resize_image, td_op_letterbox, td_op_unletterbox,
    td_op_image_batch;

static const td_op *const ops[] = {&td_op_decode_image, &td_op_resize_image, &td_op_letterbox,
                                   &td_op_unletterbox,  &td_op_image_batch,  NULL};

const td_family td_family_image = {"Images", ops};
