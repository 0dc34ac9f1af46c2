/* What the top of a step's tree decides: when to end the step early, and how it has ended. */
#pragma once

#include "cmd/waka-step/channel.h"
#include "cmd/waka-step/layout.h"

struct top {
    const struct step_layout *layout;
    struct channel *client;
    void (*signal_all)(int signal_number);

    /* Private. */
    int exit_status;
    Waka__Outcome outcome; /* Set if it was ended early. */
    bool status_is_settled;
    int64_t limit_at_ms, wait_ends_ms, kill_at_ms;
};

/* Tells the client that the step has started. */
void top_begin(struct top *top, pid_t supervisor);

void top_hear_end(struct top *top, const Waka__TaskEnd *end);
void top_hear_abort(struct top *top, const Waka__StepAbort *abort);

/* One that is for all of its tasks. After a SIGTERM, SIGKILL follows. */
void top_hear_signal(struct top *top, int signal_number);

/* For each turn. */
void top_prepare(struct top *top, struct turn *turn);

/* Both tell the server. The second frees what the step holds, and then tells the client. */
void top_tell_usage(int server_fd, Waka__StepUsage *usage);
void top_finish(const struct top *top, int server_fd, Waka__StepUsage *usage);
