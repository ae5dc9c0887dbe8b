// What the scheduler's files share.
#ifndef SERVER_JOBS_QUEUES_H
#define SERVER_JOBS_QUEUES_H

#include "server/jobs/scheduler.h"

// Moves the job to the end of the list of its new state.
void queues_move(scheduler *jobs, job *work, job_state state);

// Visits every uploading, waiting and running job. `visit` may remove that job, and no other.
void queues_for_each(scheduler *jobs, void (*visit)(scheduler *, job *, void *), void *argument);

// Takes the job out of the scheduler, and tells its owner unless it was still uploading.
void queues_finish(scheduler *jobs, job *work);

// Makes sure that the timer fires by the job's deadline.
void deadline_watch(scheduler *jobs, const job *work);

// Replaces the job's error with the one for its `refusal`.
void refusal_explain(const scheduler *jobs, job *work);

// Refuses the youngest large bodies behind `work` until its wanted memory is free. Where they do not hold
// enough, it refuses none and returns false.
bool shed_for(scheduler *jobs, const job *work);

#endif
