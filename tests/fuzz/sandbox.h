/* A small, busy cluster, which is the same again for each input. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "sched/model/draft.h"

/* All that an input changes goes into this draft. */
struct draft *sandbox_begin(void);

/* Schedules and explains whatever is now queued, lets a day go by, and frees the draft. */
void sandbox_end(struct draft *draft);

/* Returns a reply to unref. Without a caller of its own, the request is root's. */
const Waka__Reply *sandbox_call(struct draft *draft, const Waka__Request *request);

/* Runs a command and returns its exit status. Its standard input, and the file `input`, hold
 * `input`; no other file exists. */
int sandbox_run(struct draft *draft, GBytes *input, char *const *words);

/* A command's world with no cluster and no files, whose output is thrown away. */
struct cli sandbox_cli(void);

/* The bytes up to the first NUL, to free. */
char *text_of(GBytes *input);
