/* Handlers for the options that say when a job may start, and how many members it has. */
#pragma once

#include "cmd/lib/submit/submission.h"

option_reader timing_read_array, timing_read_throttle, timing_read_start;
option_reader timing_read_depend; /* `afterok:7:8,afterany:9`. */
option_reader timing_read_awaited,
    timing_read_awaited_by_index; /* Ids, names and patterns, with commas between. */

/* A start time in a dialect's own form, which `parse` puts into the job. */
bool timing_read_start_by(option_reader *parse, struct submission *submission, const char *value,
                          GError **error);

/* As a list of dependencies spells it. */
const char *timing_dependency_name(Waka__Condition__Kind kind, bool before, bool of_array);
