/* The variables from which the vendors' libraries learn a run's GPUs.
 *
 * A library numbers only the GPUs whose device files it can open. So GPU 2 of the node is number 2
 * to a process that can open them all, and number 0 to one that can open no other. An identity
 * means the same to both, and is used wherever there is one.
 *
 * AMD's runtime applies ROCR_VISIBLE_DEVICES first. HIP then applies HIP_VISIBLE_DEVICES, or else
 * CUDA_VISIBLE_DEVICES, to what is left, so those two count from 0. */
#pragma once

#include "cmd/waka-agent/hardware/hardware.h"

/* `NAME=value` entries, and then NULL. `numbers` is of unsigned, and rises. */
char **gpu_variables(struct arena *arena, const struct hardware *hardware, const GArray *numbers,
                     bool others_are_closed);
