/* AMD's GPUs, as the kernel's compute driver (KFD) lists them in /sys. No library is needed. */
#pragma once

#include "node.pb-c.h"
#include "proto/arena.h"

/* Appends them in the order in which ROCm numbers them, without their types; or sets `gpu_error`.
 */
void amd_find_gpus(struct arena *arena, Waka__Hardware *found);
