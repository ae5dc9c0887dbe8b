// AddressSanitizer is told which bytes are handed out, so that it still sees overruns and stale pointers.
#ifndef SERVER_JOBS_POISON_H
#define SERVER_JOBS_POISON_H

#ifdef TD_SANITIZED
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

#endif
