/* Hashes of what a pass took for granted, by which commit.c sees whether that has changed since. */
#pragma once

#include "sched/model/model.h"

/* The configuration and the reservations. */
uint64_t fingerprint_of_rules(const struct model *model);

/* The job's spec, and the features of its nodes. */
uint32_t fingerprint_of_action(const struct model *model, const Waka__JobSpec *spec,
                               Waka__Share *const *shares, size_t share_count);
