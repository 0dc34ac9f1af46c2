/* Signalling and measuring every process below this one. The caller is a subreaper, so a process
 * that starts a session or loses its parent is still found. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns how many there were. One that is forked meanwhile may be missed. */
size_t proctrack_signal(int signal_number);

/* SIGSTOP, repeated until no more appear. */
void proctrack_freeze(void);

/* Resident memory. A page that several processes share is divided among them. */
uint64_t proctrack_memory_kb(void);
