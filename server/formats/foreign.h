// Formats that people send and tensord does not read. They are listed only so that the error can name them.
#ifndef SERVER_FORMATS_FOREIGN_H
#define SERVER_FORMATS_FOREIGN_H

#include "server/formats/format.h"

// Fails with TD_UNSUPPORTED_FORMAT where the bytes have the signature of such a format.
TD_CHECKED bool foreign_refuse(td_context *context, byte_span bytes);

#endif
