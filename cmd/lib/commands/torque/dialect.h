/* Torque's dialect: qsub and `#PBS` lines, with the words of PBS Pro that clients send it. */
#pragma once

#include "cmd/lib/submit/dialect.h"

extern const struct dialect torque_dialect;
extern const struct job_variables torque_variables;
extern const struct exit_code torque_exit_codes[];

/* options.c: qsub's options, the keys of -W, and what is left to do for -q. */
extern const struct option_spec torque_options[], torque_attributes[];
bool torque_finish_queue(struct submission *submission, GError **error);

/* resources.c: the names that -l and -W x= know, and what depends on several of them. */
extern const struct option_spec torque_resources[];
bool torque_finish_resources(struct submission *submission, GError **error);

/* chunks.c: the values of `nodes` and `select`, and the keys within them. */
option_reader torque_read_nodes, torque_read_select;
extern const struct option_spec torque_chunk_keys[];
