/* NVIDIA's GPUs and their MIG instances. Its library is asked only where there is such a GPU. */
#pragma once

#include "node.pb-c.h"
#include "proto/arena.h"

/* Sets `gpus`, in the order of their addresses and without their types, and `gpu_error` if any may
 * be missing. A GPU in MIG mode counts only as its instances. The caller must have no threads. */
void nvidia_find_gpus(struct arena *arena, Waka__Hardware *found);
