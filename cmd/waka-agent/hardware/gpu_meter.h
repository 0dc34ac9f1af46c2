/* How busy the node's GPUs are, for `waka top`.
 *
 * A child process asks the drivers, since those may hang. The agent never waits for it: each
 * reading returns the last answer, and asks for the next. So no GPU is touched while no run has
 * one. */
#pragma once

#include "cmd/waka-agent/hardware/hardware.h"

struct gpu_meter;

/* NULL if no GPU was detected. The caller must have no threads. */
struct gpu_meter *gpu_meter_start(const struct hardware *hardware);
void gpu_meter_stop(struct gpu_meter *meter);

/* Adds the use of the GPUs in `numbers`, which is of unsigned, as far as it is known. */
void gpu_meter_read(struct gpu_meter *meter, const GArray *numbers, Waka__RunSample *sample);
