#include "ops/core/descriptor.h"
#include "ops/image/images.h"
#include "tensord/image_files.h"

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *x = &node->arguments[0];
    if (x->tensor.dtype != TD_STRING) {
        return image_pixels_read(context, x, y);
    }
    td_tensor list = x->tensor;
    return td_tensor_describe(context, TD_STRING, 1, (const int64_t[]){(int64_t)list.count}, &list) &&
           td_image_files_decode(context, &list, y);
}

const td_op td_op_image_batch = {
    .name = "image_batch",
    .summary = "Decodes image files, or checks that a tensor holds pixels, and gives a batch of images.",
    .parameters = TD_PARAMETERS(TD_PARAMETER("x", TD_TENSOR,
                                             "Image files of one size, or integers from 0 to 255 as [H,W], "
                                             "[H,W,C] or [N,H,W,C] with 1 to 4 channels.",
                                             .takes_images = true)),
    .results = TD_Y("uint8 [N,H,W,C], without a copy where x is uint8.", .dtypes = TD_SET(TD_UINT8)),
    .example_request = "{\"x\":[[0,255]]}",
    .example_reply = "{\"y\":{\"dtype\":\"uint8\",\"shape\":[1,1,2,1],\"data\":[[[[0],[255]]]]}}",
    .run = run,
};
