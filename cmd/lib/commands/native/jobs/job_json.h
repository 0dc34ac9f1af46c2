/* A job as `--json` gives it. Each returns a new reference. */
#pragma once

#include "cmd/lib/cli/cli.h"

json_t *job_json_conditions(Waka__Condition *const *conditions, size_t count, bool before);
json_t *job_json_gres(Waka__Gres *const *gres, size_t count);
json_t *job_json_usage(const Waka__RunUsage *usage); /* null for NULL. */
json_t *job_json_spec(const Waka__JobSpec *spec);
json_t *job_json(const Waka__Job *job);
