/* The exit statuses of a run that are not its script's own. The numbers are Torque's. */
#pragma once

enum {
    RUN_NOT_STARTED = -1,
    RUN_RETRY_START = -3, /* The fault may be the node's. */
    RUN_LOST = -4,
    RUN_NOT_EXECUTABLE = -8,
    RUN_NO_OUTPUT = -9,
    RUN_OVER_MEMORY = -10,
    RUN_OVER_WALLTIME = -11,
    RUN_SIGNALLED = 256, /* Plus the signal's number. */
};

/* Begins the note of a run that is RUN_NOT_STARTED although its owner's own code has run. */
#define PROFILE_EXITED_NOTE "its script never ran: the login profile ended the shell"
