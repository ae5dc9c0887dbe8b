#include "server/formats/foreign.h"

#include "tensord/image.h"

#define SAVE_ARRAY "load it, and send the array as np.save writes it"
#define SAVE_TENSORS "nothing is unpickled, so save the tensors with safetensors or np.savez"
#define USE_GZIP "unpack it, or compress with gzip"
#define CHECK_FILE "check that the right file was sent"
#define PICKLE "a Python pickle, as in a PyTorch file"

#define AT(offset, magic) offset, magic, sizeof(magic) - 1

static const struct {
    size_t offset;
    const char *magic;
    size_t size;
    const char *name, *advice;
} signatures[] = {
    {AT(0, "\x80\x02"), PICKLE, SAVE_TENSORS},
    {AT(0, "\x80\x03"), PICKLE, SAVE_TENSORS},
    {AT(0, "\x80\x04"), PICKLE, SAVE_TENSORS},
    {AT(0, "\x80\x05"), PICKLE, SAVE_TENSORS},
    {AT(0, "\x89HDF\r\n"), "an HDF5 file", SAVE_ARRAY},
    {AT(0, "MATLAB "), "a MATLAB file (.mat)", SAVE_ARRAY},
    {AT(0, "PAR1"), "a Parquet file", SAVE_ARRAY},
    {AT(0, "ARROW1"), "an Arrow file", SAVE_ARRAY},
    {AT(0, "GGUF"), "a GGUF file", SAVE_ARRAY},
    {AT(0, "\xD0\xCF\x11\xE0"), "an Excel or other Office file", SAVE_ARRAY},
    {AT(257, "ustar\0"), "a tar archive", "send a file from it"},
    {AT(257, "ustar  \0"), "a tar archive", "send a file from it"},
    {AT(0, "BZh"), "bzip2 data", USE_GZIP},
    {AT(0, "\3757zXZ\0"), "xz data", USE_GZIP},
    {AT(0, "\x28\xB5\x2F\xFD"), "zstd data", USE_GZIP},
    {AT(0, "<"), "HTML or XML, as in an Excel file", CHECK_FILE},
    {AT(0, "%PDF-"), "a PDF document", CHECK_FILE},
    {AT(0, "version https://git-lfs"), "a Git LFS pointer", "fetch the file itself with git lfs pull"},
};

bool foreign_refuse(td_context *context, byte_span bytes) {
    const char *image = td_image_foreign_name((td_string){(const char *)bytes.data, bytes.size});
    if (image) {
        return td_fail(
            context, TD_UNSUPPORTED_FORMAT,
            "this looks like an image in %s, which tensord does not read; convert it to JPEG, PNG or WebP",
            image);
    }
    for (size_t i = 0; i < TD_COUNT(signatures); i++) {
        size_t offset = signatures[i].offset;
        if (bytes.size >= offset + signatures[i].size &&
            memcmp(bytes.data + offset, signatures[i].magic, signatures[i].size) == 0) {
            return td_fail(context, TD_UNSUPPORTED_FORMAT,
                           "this looks like %s, which tensord does not read; %s", signatures[i].name,
                           signatures[i].advice);
        }
    }
    return true;
}
