/* Maui's word for the state of a job. */
#include "cmd/lib/commands/maui/queue.h"

const char *queue_state(struct cli *cli, const Waka__JobStatus *status)
{
    switch (status->state) {
    case STATE(RUNNING):
        return "Running";
    case STATE(SUSPENDED):
        return "Suspended";
    case STATE(COMPLETED):
        return "Completed";
    default:
        break;
    }
    if (status->holds & HOLD(BATCH))
        return "BatchHold";
    if (status->holds & HOLD(SYSTEM))
        return "SystemHold";
    if (status->holds)
        return status->holds & HOLD(USER) ? "UserHold" : "Hold";
    return status->deferred_until_s > cli->moment.now_s ? "Deferred" : "Idle";
}
