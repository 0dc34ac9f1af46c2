/* Reading what the kernel says of devices, in /sys and /proc. Like hwloc, this looks under
 * HWLOC_FSROOT if that is set, so that a recorded machine can stand in for this one. */
#pragma once

#include <stdbool.h>

#include "proto/arena.h"

#define PCI_DEVICES "/sys/bus/pci/devices"

/* Without blanks at its ends. Empty if the file cannot be read. */
G_GNUC_PRINTF(2, 3) const char *sysfs_read(struct arena *arena, const char *path_format, ...);

/* The names in a folder, sorted with numbers in their order, and then NULL. */
G_GNUC_PRINTF(2, 3) char **sysfs_list(struct arena *arena, const char *path_format, ...);

/* The number in the line `KEY NUMBER` of `text`, or 0. */
guint64 sysfs_number(const char *text, const char *key);

/* That of the PCI device with this address, or -1. */
int sysfs_memory_node(struct arena *arena, const char *address);

/* Whether the PCI bus has a GPU of this vendor's, with or without a driver. */
bool sysfs_has_gpu_of(struct arena *arena, unsigned vendor);
