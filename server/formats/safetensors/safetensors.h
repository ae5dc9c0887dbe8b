// A safetensors file: the header's length, a JSON header that places each tensor, and the tensors' bytes.
#ifndef SERVER_FORMATS_SAFETENSORS_SAFETENSORS_H
#define SERVER_FORMATS_SAFETENSORS_SAFETENSORS_H

#include "server/formats/binary/binary.h"

#define SAFETENSORS_LENGTH_SIZE 8
#define SAFETENSORS_METADATA "__metadata__"
// It bounds the time spent on comparing names.
#define SAFETENSORS_MAX_NAME 1024

const char *safetensors_dtype_name(td_dtype dtype);

TD_CHECKED bool safetensors_decode(decoder *in, byte_span bytes);

#endif
