#include "tests/unit/support/scipy_files.h"

#include <stdio.h>
#include <string.h>

byte_span with_double_quotes(td_context *context, const char *json) {
    char *text = td_copy_text(context, json, strlen(json));
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    return (byte_span){(const uint8_t *)text, strlen(text), NULL};
}

bool read_json_tensors(td_context *context, byte_span json, td_values *tensors) {
    decoder in = decoder_for(context);
    bool read = format_json.decode(&in, json);
    *tensors = (td_values){0};
    for (size_t i = 0; read && i < in.values.count; i++) {
        const char *name = in.values.items[i].name;
        td_tensor tensor;
        read = td_value_read(context, &in.values.items[i], &tensor);
        if (read) {
            add_tensor(context, tensors, strcmp(name, "DATA") == 0 ? "data" : name, tensor);
        }
    }
    return read;
}

td_values tensors_of_json(td_context *context, const char *json) {
    td_values tensors;
    if (!read_json_tensors(context, with_double_quotes(context, json), &tensors)) {
        fail_msg("%s: %s", json, context->error.message);
    }
    return tensors;
}

byte_span scipy_label(td_context *context, const char *layout) {
    char header[80];
    (void)snprintf(header, sizeof header, "{'descr':'|S%zu','fortran_order':False,'shape':()}\n",
                   strlen(layout));
    return npy_with_header(context, 1, header, layout, strlen(layout));
}

byte_span scipy_file(td_context *context, const char *layout, const char *json) {
    zip_test_member members[8] = {{.name = "format.npy", .bytes = scipy_label(context, layout)}};
    td_values tensors = tensors_of_json(context, json);
    assert_true(tensors.count < TD_COUNT(members));
    for (size_t i = 0; i < tensors.count; i++) {
        members[i + 1] =
            (zip_test_member){.name = tensors.items[i].name,
                              .bytes = npy_file(context, &tensors.items[i].tensor, (npy_style){0})};
    }
    return zip_file(context, members, tensors.count + 1, false);
}

const scipy_example scipy_examples[] = {
    {"coo", "{'row':[1,0,1],'col':{'dtype':'int32','data':[2,0,2]},'DATA':[7,0,9],'shape':[2,3],'b':[4]}",
     "{'indices':[[1,2],[0,0],[1,2]],'values':[7,0,9],'shape':[2,3],'b':[4]}"},
    {"coo", "{'coords':[[0,1],[2,0],[3,1]],'DATA':[7,8],'shape':[2,3,4],'_is_array':true}",
     "{'indices':[[0,2,3],[1,0,1]],'values':[7,8],'shape':[2,3,4]}"},
    {"csr", "{'indptr':[0,0,2,2,3],'indices':[2,0,1,99],'DATA':[7,8,9,5],'shape':[4,3]}",
     "{'indices':[[1,2],[1,0],[3,1]],'values':[7,8,9],'shape':[4,3]}"},
    {"csr", "{'indptr':[0,2],'indices':{'dtype':'uint8','data':[1,4]},'DATA':[7,8],'shape':[5]}",
     "{'indices':[[1],[4]],'values':[7,8],'shape':[5]}"},
    {"csc", "{'indptr':[0,1,1,2],'indices':[1,0],'DATA':[7,8],'shape':[2,3]}",
     "{'indices':[[1,0],[0,2]],'values':[7,8],'shape':[2,3]}"},
    {"bsr", "{'indptr':[0,0,1],'indices':[2],'DATA':[[[1,2],[0,4]]],'shape':[4,6]}",
     "{'indices':[[2,4],[2,5],[3,4],[3,5]],'values':[1,2,0,4],'shape':[4,6]}"},
    {"dia", "{'offsets':[1,-1,0],'DATA':[[9,1,2],[3,9,9],[-0.0,4,9]],'shape':[2,4]}",
     "{'indices':[[0,1],[1,0],[1,1],[1,2]],'values':[1.0,3,4,2],'shape':[2,4]}"},
    {"dia",
     "{'offsets':[9223372036854775807,-9223372036854775808,-9223372036854775806],'DATA':[[1,1],[2,2],[3,4]],"
     "'shape':[9223372036854775807,2]}",
     "{'indices':[[9223372036854775806,0]],'values':[3],'shape':[9223372036854775807,2]}"},
    {0},
};
