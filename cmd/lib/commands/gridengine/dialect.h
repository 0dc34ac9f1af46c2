/* Grid Engine's dialect: its qsub, and `#$` lines. */
#pragma once

#include "cmd/lib/submit/dialect.h"

extern const struct dialect gridengine_dialect;
extern const struct job_variables gridengine_variables;

/* options.c */
extern const struct option_spec gridengine_options[], gridengine_resources[];
bool gridengine_claims(struct cli *cli, const struct arguments *arguments);
