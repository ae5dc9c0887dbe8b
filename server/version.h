#ifndef SERVER_VERSION_H
#define SERVER_VERSION_H

#define TENSORD_VERSION "0.2.0"

#endif
