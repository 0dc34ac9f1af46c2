/* What this program is. The definitions have an object file to themselves, so that the build for
 * the upgrade tests can link others in their place. */
#pragma once

#include <stdint.h>

extern const char program_version[];

/* The newest format of stored rows that it can read. It reads every older one, from 1. */
extern const uint32_t newest_format;
