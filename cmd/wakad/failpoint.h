/* Lets a test kill the process at a point that it could not hit by chance. */
#pragma once

/* Kills the process if WAKA_CRASH_AT is `name`, or is `name:N` and this is the Nth time here. */
void failpoint(const char *name);
