/* What a finished pass leaves free (`showbf`), and what it has put on a node (`checknode`). */
#pragma once

#include "sched/pass/pass.h"

/* What a job like `spec`, which asks for one processor, could have now without delaying any
 * booking. Limits are left aside. `spec` is shared (proto/message.h). */
Waka__Openings *free_windows_for(struct pass *pass, const Waka__JobSpec *spec, struct arena *arena);

/* Every job and reservation on the host, now and to come. */
Waka__Agenda *free_windows_agenda(const struct pass *pass, const struct sched_node *host,
                                  struct arena *arena);
