/* What a run has to itself on its node: processors, a temporary directory and perhaps a cgroup. */
#pragma once

#include <limits.h>

#include "cmd/waka-supervisor/run_spec.h"

struct confinement {
    char temporary[PATH_MAX]; /* Empty until it is made; so is `cgroup`. */
    char cgroup[PATH_MAX];
};

/* On failure, `result` says why. confinement_remove() must follow either way. */
bool confinement_make(struct confinement *confinement, const struct run_spec *spec,
                      const char *run_name, struct result *result);

/* Binds the calling process and moves it into the cgroup. Sets errno if it fails. */
bool confinement_enter(const struct confinement *confinement, const struct run_spec *spec);

/* Whether the kernel has killed a process for the cgroup's limit. */
bool confinement_ran_out(const struct confinement *confinement);

void confinement_remove(const struct confinement *confinement);
