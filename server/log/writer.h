// Carries finished lines to standard error on a thread of its own.
#ifndef SERVER_LOG_WRITER_H
#define SERVER_LOG_WRITER_H

#include "server/log/line.h"

// Makes the line that tells of lost ones, on the writer's thread.
typedef void log_notice_fn(log_line *line, uint64_t lost);

bool log_writer_start(log_notice_fn *notice);
void log_writer_stop(void);

// Copies the line, or counts it as lost where there is no room.
void log_writer_add(const log_line *line);
uint64_t log_writer_lost(void);

#endif
