// NumPy's .npy file, which is also what an .npz holds.
#ifndef SERVER_FORMATS_NPY_NPY_H
#define SERVER_FORMATS_NPY_NPY_H

#include "server/formats/binary/binary.h"
#include "server/formats/binary/header_text.h"

#define NPY_MAGIC "\x93NUMPY"

typedef struct {
    // NumPy's text for the dtype, such as "<f4". Not terminated.
    const char *descr;
    size_t descr_length;
    bool fortran_order;
    header_shape shape;
    size_t data_offset;
} npy_header;

// Of the dtypes that are not read, it refuses only structured ones, which have no such text.
TD_CHECKED bool npy_read_header(td_context *context, byte_span file, npy_header *header);

// The header's dtype. One that is not read is TD_UNSUPPORTED_FORMAT, by name.
TD_CHECKED bool npy_read_dtype(td_context *context, const npy_header *header, td_dtype *dtype,
                               binary_order *order);

// The tensor may borrow the file's bytes.
TD_CHECKED bool npy_read(td_context *context, byte_span file, td_tensor *tensor);

// The objection to results whose dtype NumPy lacks.
const char *npy_dtype_objection(const td_values *results);

typedef struct {
    size_t size;
    uint8_t bytes[HEADER_SIZES_ROOM + 192];
} npy_preamble;

// All that np.save writes before the data. Its size is a multiple of 64.
npy_preamble npy_preamble_of(const td_tensor *tensor);

#endif
