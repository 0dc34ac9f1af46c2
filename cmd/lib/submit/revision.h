/* From the options of `alter` to a patch for one job. */
#pragma once

#include "cmd/lib/submit/submission.h"

/* Sets the spec, fields and dependencies of `alter`. */
bool revision_make(struct cli *cli, const Waka__JobSpec *spec, const struct arguments *arguments,
                   Waka__Alter *alter, GError **error);
