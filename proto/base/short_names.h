/* Short names for the schema's enumerations: STATE(RUNNING) is WAKA__JOB_STATE__JOB_STATE_RUNNING.
 */
#pragma once

#define STATE(name) WAKA__JOB_STATE__JOB_STATE_##name
#define HOLD(name) WAKA__HOLD__HOLD_##name
#define OUTCOME(name) WAKA__OUTCOME__OUTCOME_##name
#define REASON(name) WAKA__REASON__REASON_##name
