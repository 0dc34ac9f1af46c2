/* Starts and stops a replica, and joins its parts on one event loop.
 *
 *     sessions, http/      connections from users, agents, programs and browsers
 *     dispatch, router     where each request runs; dispatch.h follows one from receipt to answer
 *     term                 leading, and failover
 *     fsm                  applying what Raft has committed
 *     sched_thread         the threads that plan starts and answer questions
 *     agents               telling each node what to run
 *     cluster/             the replicas among themselves: members, clocks, checks, backups
 *     history/             what has happened, outside the replicated tables
 *
 * A job starts when the scheduling thread's plan (sched_thread.h) has been checked into an entry by
 * the leader (term.h) and applied (fsm.h), and the replica to which its node is attached has sent
 * that node a new run list (agents.h). */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Serves from the settings and credentials in `directory` until SIGTERM or SIGINT. After a failure
 * the process must exit. */
bool server_run(const char *directory, GError **error);
