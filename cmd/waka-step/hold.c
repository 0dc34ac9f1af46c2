#include "cmd/waka-step/hold.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "cmd/waka-supervisor/step_orders.h"

enum {
    PATIENCE_MS = 60000
};

static void tell_supervisor(int32_t exit_status)
{
    struct step_hold news = {STEP_HOLD_MARK, exit_status};
    send(STEP_ORDERS_FD, &news, sizeof news, MSG_NOSIGNAL);
}

void hold_begin(struct job_hold *hold)
{
    if (!hold->was_held)
        tell_supervisor(JOB_IS_HELD);
    hold->was_held = true;
    hold->holders++;
}

void hold_lose(struct job_hold *hold)
{
    hold->holders--;
    hold->ends_ms = NEVER_MS;
}

void hold_release(struct job_hold *hold, int exit_status)
{
    if (hold->was_held && !hold->is_released)
        tell_supervisor(exit_status & UINT8_MAX);
    hold->is_released = hold->was_held;
}

void hold_prepare(struct job_hold *hold, struct turn *turn, bool has_steps)
{
    if (!hold->was_held || hold->is_released || hold->holders)
        return;
    hold->ends_ms = has_steps ? NEVER_MS : MIN(hold->ends_ms, turn_now_ms() + PATIENCE_MS);
    if (turn_is_due(turn, hold->ends_ms))
        hold_release(hold, EXIT_FAILURE);
}
