#include "cmd/lib/commands/slurm/text/states.h"

#include <signal.h>

#include "proto/base/exit_status.h"
#include "sched/model/outcome.h"

static const struct {
    const char *name, *code;
} words[] = {
    [SLURM_COMPLETING] = {"COMPLETING", "CG"},
    [SLURM_PENDING] = {"PENDING", "PD"},
    [SLURM_RUNNING] = {"RUNNING", "R"},
    [SLURM_SUSPENDED] = {"SUSPENDED", "S"},
    [SLURM_COMPLETED] = {"COMPLETED", "CD"},
    [SLURM_CANCELLED] = {"CANCELLED", "CA"},
    [SLURM_FAILED] = {"FAILED", "F"},
    [SLURM_TIMEOUT] = {"TIMEOUT", "TO"},
    [SLURM_NODE_FAIL] = {"NODE_FAIL", "NF"},
    [SLURM_PREEMPTED] = {"PREEMPTED", "PR"},
    [SLURM_OUT_OF_MEMORY] = {"OUT_OF_MEMORY", "OOM"},
    [SLURM_REQUEUED] = {"REQUEUED", "RQ"},
    /* No job is ever in these. */
    {"BOOT_FAIL", "BF"},
    {"CONFIGURING", "CF"},
    {"DEADLINE", "DL"},
    {"REQUEUE_FED", "RF"},
    {"REQUEUE_HOLD", "RH"},
    {"RESIZING", "RS"},
    {"RESV_DEL_HOLD", "RD"},
    {"REVOKED", "RV"},
    {"SIGNALING", "SI"},
    {"SPECIAL_EXIT", "SE"},
    {"STAGE_OUT", "SO"},
    {"STOPPED", "ST"},
};

static enum slurm_state state_after(Waka__Outcome outcome)
{
    static const enum slurm_state states[OUTCOME_COUNT] = {
        [OUTCOME(NONE)] = SLURM_REQUEUED,       [OUTCOME(SUCCEEDED)] = SLURM_COMPLETED,
        [OUTCOME(FAILED)] = SLURM_FAILED,       [OUTCOME(CANCELLED)] = SLURM_CANCELLED,
        [OUTCOME(TIMEOUT)] = SLURM_TIMEOUT,     [OUTCOME(OUT_OF_MEMORY)] = SLURM_OUT_OF_MEMORY,
        [OUTCOME(NODE_LOST)] = SLURM_NODE_FAIL, [OUTCOME(PREEMPTED)] = SLURM_PREEMPTED,
    };
    return (unsigned)outcome < OUTCOME_COUNT ? states[outcome] : SLURM_FAILED;
}

enum slurm_state slurm_state_in_phase(enum job_phase phase, Waka__Outcome outcome)
{
    switch (phase) {
    case PHASE_RUNNING:
        return SLURM_RUNNING;
    case PHASE_SUSPENDED:
        return SLURM_SUSPENDED;
    case PHASE_EXITING:
        return SLURM_COMPLETING;
    case PHASE_COMPLETED:
        return state_after(outcome);
    default:
        return SLURM_PENDING;
    }
}

enum slurm_state slurm_job_state(const Waka__JobStatus *status)
{
    return slurm_state_in_phase(job_phase(status), job_outcome(status));
}

enum slurm_state slurm_run_state(const Waka__PastRun *run)
{
    return state_after(past_run_outcome(run));
}

const char *slurm_state_name(enum slurm_state state)
{
    return words[state].name;
}

const char *slurm_state_code(enum slurm_state state)
{
    return words[state].code;
}

static bool add_state(const char *word, unsigned *states, GError **error)
{
    if (g_ascii_strcasecmp(word, "all") == 0) {
        *states = SLURM_ALL_STATES;
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(word, words[i].name) == 0 ||
            g_ascii_strcasecmp(word, words[i].code) == 0) {
            *states |= (1U << i) & SLURM_ALL_STATES;
            return true;
        }
    }
    return fail_usage(error,
                      "Invalid job state specified: %s; the states include PENDING, RUNNING, "
                      "SUSPENDED, COMPLETING, COMPLETED, CANCELLED, FAILED and TIMEOUT",
                      word);
}

bool slurm_states_parse(const char *text, unsigned *states, GError **error)
{
    *states = 0;
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item) && !add_state(*item, states, error))
            return false;
    return true;
}

const char *slurm_exit_code(struct arena *arena, int exit_status)
{
    if (exit_status == RUN_OVER_MEMORY)
        return "0:125";
    if (exit_status == RUN_OVER_WALLTIME)
        exit_status = RUN_SIGNALLED + SIGTERM;
    if (exit_status >= RUN_SIGNALLED)
        return arena_printf(arena, "0:%d", exit_status - RUN_SIGNALLED);
    return arena_printf(arena, "%d:0", exit_status < 0 ? 1 : exit_status);
}
