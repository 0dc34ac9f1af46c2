/* Maui's word for the state of a job. */
#include "cmd/lib/commands/maui/queue.h"

const char *queue_state(struct cli *cli, const Waka__JobStatus *status)
{
    switch (status->state) {
    case WAKA__JOB_STATE__JOB_STATE_RUNNING:
        return "Running";
    case WAKA__JOB_STATE__JOB_STATE_SUSPENDED:
        return "Suspended";
    case WAKA__JOB_STATE__JOB_STATE_COMPLETED:
        return "Completed";
    default:
        break;
    }
    if (status->holds & WAKA__HOLD__HOLD_BATCH)
        return "BatchHold";
    if (status->holds & WAKA__HOLD__HOLD_SYSTEM)
        return "SystemHold";
    if (status->holds)
        return status->holds & WAKA__HOLD__HOLD_USER ? "UserHold" : "Hold";
    return status->deferred_until_s > cli->moment.now_s ? "Deferred" : "Idle";
}
