// What SciPy's sparse files share with NumPy's .npz, of which they are one kind.
#ifndef SERVER_FORMATS_NPZ_NPZ_H
#define SERVER_FORMATS_NPZ_NPZ_H

#include "server/formats/zip/archive.h"

#define NPZ_SUFFIX ".npy"
#define NPZ_MEDIA_TYPE "application/x-npz"

// Fails where the decoder has a value of this name already.
TD_CHECKED bool npz_check_new(const decoder *in, const char *name);

// Appends NAME.npy, which borrows the tensor's data.
TD_CHECKED bool npz_write_member(archive_writer *writer, const char *name, const td_tensor *tensor);

#endif
