/* NVIDIA's GPUs and their MIG instances, from the management library (NVML) that comes with the
 * driver. It is loaded only where there is such a GPU, and then in a process of its own: with a
 * broken GPU it may hang or crash, and it keeps devices open. */
#pragma once

#include "node.pb-c.h"
#include "proto/arena.h"

/* Sets `gpus`, in the order of their addresses and without their types, and `gpu_error` if any may
 * be missing. A GPU in MIG mode counts only as its instances. The caller must have no threads. */
void nvidia_find_gpus(struct arena *arena, Waka__Hardware *found);
