/* Closes device files to the processes of a cgroup, under whatever names they have. */
#pragma once

#include <stdbool.h>

/* `paths` has commas between them; one that is no device file is skipped. The filter goes with the
 * cgroup. It needs root, and sets errno if it fails. */
bool device_filter_attach(const char *cgroup, const char *paths);
