/* Signalling and measuring the processes of a run: those below this one, and those in its cgroup.
 * The caller is a subreaper, so a process that starts a session or loses its parent is still found.
 * Only the cgroup has the ssh sessions, and only the first kind what a prologue has left behind. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* `cgroup` must outlive the process. Until this is called, the run has none. */
void proctrack_use_cgroup(const char *cgroup);

/* Returns how many there were. One that is forked meanwhile may be missed, except by a SIGKILL in a
 * cgroup. */
size_t proctrack_signal(int signal_number);

/* Calls `visit` with the id of each thread of each of them. */
void proctrack_each_thread(void (*visit)(pid_t thread));

/* By the cgroup's freezer, which no process can undo; else by SIGSTOP. */
void proctrack_freeze(void);
void proctrack_thaw(void);

/* Whether its cgroup holds any process, such as one that is no child of the caller's. */
bool proctrack_cgroup_is_populated(void);

/* Whether the kernel counts the run's memory, and enforces its limit. */
bool proctrack_kernel_counts_memory(void);

/* Memory in use, without cached files. Where the kernel does not count it, it is resident memory,
 * with a page that several processes share divided among them. */
uint64_t proctrack_memory_kb(void);

/* Processor time so far, with that of the processes that have ended. */
uint64_t proctrack_cpu_ms(void);

/* The kernel's own peak, less the most in cached files that proctrack_memory_kb() has seen. It has
 * what came and went between two measurements. 0 where the kernel keeps none. */
uint64_t proctrack_memory_peak_kb(void);

enum oom_kill {
    OOM_NONE,
    OOM_AT_OWN_LIMIT,
    OOM_NODE_RAN_OUT,
};

/* Whether the kernel has killed a process in the run's cgroup for want of memory, and why. */
enum oom_kill proctrack_oom_kill(void);
