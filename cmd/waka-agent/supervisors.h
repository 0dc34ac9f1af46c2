/* The supervisors of a spool's runs, on a libuv loop: starting them, reaching them and hearing of
 * their end. The process must ignore SIGPIPE and SIGCHLD. */
#pragma once

#include <uv.h>

#include "cmd/waka-agent/launch.h"

struct supervisors;

typedef void run_ended_callback(void *data, const Waka__RunReport *report);

/* Fails if waka-supervisor is not where this program's own place says that it should be. */
struct supervisors *supervisors_new(uv_loop_t *loop, const struct spool *spool,
                                    run_ended_callback *ended, void *data, GError **error);

/* They run on. The loop must turn once more. */
void supervisors_free(struct supervisors *supervisors);

/* The run must have been recorded. */
bool supervisors_start(struct supervisors *supervisors, const Waka__RunOrder *order,
                       const struct launch_context *launch_context, struct control lease,
                       GError **error);

/* Watches a run of an earlier agent. If it is over, `ended` is called before this returns. */
bool supervisors_adopt(struct supervisors *supervisors, struct run_id run, GError **error);

/* Does nothing if the run is over. */
void supervisors_control(struct supervisors *supervisors, struct run_id run,
                         struct control control);

/* The latest of the job's that runs here, or 0. */
uint32_t supervisors_attempt(const struct supervisors *supervisors, uint64_t job);

/* Gives a copy of `stream_fd` to the run, or to a new process that reads its output. Only the
 * cluster knows whether root may have jobs, so root's files need `is_from_replica`. */
bool supervisors_pass_stream(struct supervisors *supervisors, const Waka__Passage *passage,
                             bool is_from_replica, int stream_fd, GError **error);
