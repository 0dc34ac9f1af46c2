/* Short names for the schema's enumerations: STATE(RUNNING) is WAKA__JOB_STATE__JOB_STATE_RUNNING.
 */
#pragma once

#define STATE(name) WAKA__JOB_STATE__JOB_STATE_##name
#define HOLD(name) WAKA__HOLD__HOLD_##name
#define OUTCOME(name) WAKA__OUTCOME__OUTCOME_##name
#define REASON(name) WAKA__REASON__REASON_##name
#define TABLE(name) WAKA__TABLE__TABLE_##name
#define ORIGIN(name) WAKA__CALLER__ORIGIN__ORIGIN_##name
#define CAUSE(name) WAKA__STOP__CAUSE__CAUSE_##name
#define DIALECT(name) WAKA__LAUNCH__DIALECT__DIALECT_##name
#define CONDITION(name) WAKA__CONDITION__KIND__KIND_##name
#define SERVICE(name) WAKA__CHANGE_NODES__SERVICE__SERVICE_##name
#define POWER(name) WAKA__NODE_POWER__STATE__STATE_##name
#define REBOOT_STAGE(name) WAKA__NODE_REBOOT__STAGE__STAGE_##name
#define REBOOT_STEP(name) WAKA__REBOOT_NODES__STEP__STEP_##name
#define REACH(name) WAKA__REACH__PURPOSE__PURPOSE_##name
#define HELLO(name) WAKA__HELLO__PURPOSE__PURPOSE_##name
#define SCOPE(name) WAKA__QUOTA__SCOPE__SCOPE_##name
#define PERIOD(name) WAKA__WINDOW__PERIOD__PERIOD_##name
#define BODY(name) WAKA__FRAME__BODY_##name
#define NOUN(name) WAKA__REQUEST__NOUN_##name
#define REVOKED(name) WAKA__REVOCATION__KIND__KIND_##name

/* VERB_CASE(JOB, SUBMIT) is WAKA__JOB_REQUEST__VERB_SUBMIT. */
#define VERB_CASE(noun, verb) WAKA__##noun##_REQUEST__VERB_##verb
