// What the scheduler's files share.
#ifndef SERVER_JOBS_QUEUES_H
#define SERVER_JOBS_QUEUES_H

#include "server/jobs/scheduler.h"

// Moves the job to the list of its new state.
void queues_move(scheduler *jobs, struct job *job, job_state state);

// Makes the job wait for a worker.
void queues_enqueue(scheduler *jobs, struct job *job);

// Gives the event `is_large`, once for each job.
void queues_announce_long(scheduler *jobs, struct job *job);

// Starts the wait of a job that has come back from a worker to pause, and ends it early.
void pause_begin(scheduler *jobs, struct job *job);
void pause_drop(struct job *job);

// Adjusts the budget to a job that has entered or left JOB_PAUSED.
void pause_note_change(scheduler *jobs, struct job *job);

// Visits every uploading, waiting and running job. `visit` may remove that job, and no other.
void queues_for_each(scheduler *jobs, void (*visit)(scheduler *, struct job *, void *), void *argument);

// Takes the job out of the scheduler, and tells its owner if that is waiting for it.
void queues_finish(scheduler *jobs, struct job *job);

// Makes sure that the timer fires by the job's deadline.
void deadline_watch(scheduler *jobs, const struct job *job);

// Replaces the job's error with the one for its `refusal`.
void refusal_explain(const scheduler *jobs, struct job *job);

// Gives a large job a promise of `expected` bytes in all and returns true, if its turn has come and there is
// room. `needed` is the least with which it can go on.
bool admission_try(scheduler *jobs, struct job *job, size_t needed, size_t expected);

// Makes the job wait until admission_try would succeed with these sizes, or until memory_wait is over.
void admission_wait(scheduler *jobs, struct job *job, size_t needed, size_t expected);

// Lets waiting jobs go on where there is room now, and refuses those that cannot wait any longer.
void admission_review(scheduler *jobs);

// Makes sure that admission looks again soon, for what only the passing of time changes.
void admission_watch(scheduler *jobs);

// Takes back the memory beyond what has arrived from uploads that have fallen behind. Returns whether any
// upload is left that could still fall behind.
bool uploads_revoke_late(scheduler *jobs);

#endif
