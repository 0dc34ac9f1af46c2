/* A node whose connection has closed. It gets no jobs until its agent is heard again, and runs
 * that never reached it are queued again at once.
 *
 * An agent starts runs only on the connection on which it last registered, and registering goes
 * through the log. So if that connection has closed, and its replica had not sent a run on it, the
 * run has not begun; and once this entry has committed, no later connection will list it. The
 * leader tells whether it was that connection (cmd/lib/state/connections.h). */
#pragma once

#include "sched/model/call.h"

bool disconnection_take(struct call *call, GError **error);
