// A safetensors file: the header's length, a JSON header that places each tensor, and the tensors' bytes.
#ifndef SERVER_FORMATS_SAFETENSORS_SAFETENSORS_H
#define SERVER_FORMATS_SAFETENSORS_SAFETENSORS_H

#include "server/formats/binary/binary.h"

#define SAFETENSORS_LENGTH_SIZE 8
#define SAFETENSORS_METADATA "__metadata__"
// Every name is compared with every other, so this limit bounds the time that takes.
#define SAFETENSORS_MAX_NAME 1024

TD_CHECKED bool safetensors_decode(decoder *in, byte_span bytes);

#endif
