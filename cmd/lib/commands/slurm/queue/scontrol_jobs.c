/* scontrol's hold, release, requeue, suspend and resume. Each job is looked up first, since what is
 * to be done depends on its state and its owner. */
#include "cmd/lib/commands/slurm/queue/changes.h"
#include "cmd/lib/commands/slurm/queue/requests.h"
#include "cmd/lib/commands/slurm/queue/scontrol.h"
#include "proto/base/idioms.h"

#define STARTED_STATES (1U << SLURM_RUNNING | 1U << SLURM_SUSPENDED)

struct job_action {
    struct job_control control;
    unsigned states; /* In which it can be done. */
    bool is_as_owner, holds_after;
};

struct refusals {
    struct cli *cli; /* To which they are reported. */
    size_t count;
};

static void note_refusal(struct cli *cli, struct job_choice choice, const GError *refusal,
                         void *data)
{
    struct refusals *refusals = data;
    slurm_report(refusals->cli, "%s for job %s", changes_refusal_text(cli->arena, refusal),
                 slurm_job_id(cli->arena, choice.id));
    cli->exit_status = refusals->cli->exit_status;
    refusals->count++;
}

/* The cluster warns that a job which is released still waits for its start time, and that a hold on
 * one that runs waits for a requeue. Neither is news here. */
static bool send_unwarned(struct cli *cli, struct job_control control, const GArray *rows,
                          struct refusals *refusals, GError **error)
{
    struct cli quiet = *cli;
    if (!(quiet.err = fopen("/dev/null", "we")))
        return fail_errno(error, "/dev/null");
    bool is_sent = changes_send(&quiet, control, rows, note_refusal, refusals, error);
    fclose(quiet.err);
    return is_sent;
}

static bool act_on_rows(struct cli *cli, struct job_action action, const GArray *rows,
                        GError **error)
{
    const struct chosen_row *first = &g_array_index(rows, struct chosen_row, 0);
    struct refusals refusals = {cli};
    /* A hold on another's job is one that its owner cannot lift. */
    if (action.control.verb == JOB_VERB(HOLD) && !first->is_own && !action.is_as_owner)
        action.control.holds = HOLD(SYSTEM);
    struct job_control hold = {JOB_VERB(HOLD), HOLD(USER)}, undo = {JOB_VERB(RELEASE)};
    if (action.holds_after && !send_unwarned(cli, hold, rows, &refusals, error))
        return false;
    if (refusals.count)
        return true;
    if (!(action.control.verb == JOB_VERB(RELEASE)
              ? send_unwarned(cli, action.control, rows, &refusals, error)
              : changes_send(cli, action.control, rows, note_refusal, &refusals, error)))
        return false;

    if (action.holds_after && refusals.count && !(first->holds & HOLD(USER)))
        undo.holds = HOLD(USER);
    if (action.is_as_owner && !refusals.count)
        undo.holds = first->holds & HOLD(SYSTEM);
    return !undo.holds || send_unwarned(cli, undo, rows, &refusals, error);
}

static const char *why_not(const GArray *rows)
{
    if (!rows->len)
        return "Invalid job id specified";
    enum slurm_state state = g_array_index(rows, struct chosen_row, 0).state;
    return state == SLURM_PENDING      ? "Job is pending execution"
           : state == SLURM_COMPLETING ? "Job/step already completing or completed"
           : state == SLURM_RUNNING    ? "Job is not suspended"
                                       : "Job has already finished";
}

static bool act_on_query(struct cli *outer, struct job_action action, const struct job_query *query,
                         const char *label, GError **error)
{
    cli_scoped(cli, outer);
    size_t known;
    const GArray *rows = changes_choose(cli, query, &known, error);
    if (!rows)
        return false;
    GArray *fit = arena_items(cli->arena, struct chosen_row);
    for (unsigned i = 0; i < rows->len; i++)
        if (action.states & 1U << g_array_index(rows, struct chosen_row, i).state)
            g_array_append_val(fit, g_array_index(rows, struct chosen_row, i));
    if (fit->len)
        return !action.control.verb || act_on_rows(cli, action, fit, error);
    slurm_report(cli, "%s for job %s", why_not(rows), label);
    return true;
}

/* The plain id of an array's last member is the array's own. When that member requeues itself, it
 * does not mean the others. */
static const char *as_own_member(struct cli *cli, const char *id)
{
    const char *index = cli_getenv(cli, "SLURM_ARRAY_TASK_ID");
    bool is_own = index && g_strcmp0(id, cli_getenv(cli, "SLURM_JOB_ID")) == 0 &&
                  g_strcmp0(id, cli_getenv(cli, "SLURM_ARRAY_JOB_ID")) == 0;
    return is_own ? arena_printf(cli->arena, "%s_%s", id, index) : id;
}

/* `JobName=NAME` stands for the caller's own jobs of that name. */
static bool act_on_word(struct cli *cli, struct job_action action, const char *word, GError **error)
{
    struct job_query query = {.states = SLURM_ALL_STATES};
    const char *value = scontrol_value(word);
    if (value && (scontrol_word_is(word, "JobName", 4) || scontrol_word_is(word, "Name", 4))) {
        query.names = slurm_list(cli, value);
        query.users = slurm_list(cli, cli->user);
        return act_on_query(cli, action, &query, value, error);
    }
    GArray *ids = arena_items(cli->arena, struct slurm_id);
    const char *list = value && scontrol_word_is(word, "JobId", 3) ? value : word;
    if (action.control.verb == JOB_VERB(RERUN))
        list = as_own_member(cli, list);
    if (!slurm_ids_parse(cli->arena, list, ids, error))
        return false;
    query.ids = arena_items(cli->arena, struct slurm_id);
    for (unsigned i = 0; i < ids->len; i++) {
        struct slurm_id id = g_array_index(ids, struct slurm_id, i);
        g_array_append_val(g_array_set_size(query.ids, 0), id);
        if (!act_on_query(cli, action, &query, slurm_job_id(cli->arena, id.job), error))
            return false;
    }
    return true;
}

static bool act(struct scontrol *scontrol, struct job_action action, const char *const *words,
                GError **error)
{
    /* Only jobs that have not ended are ever requeued. `job` may stand before an id. */
    if (*words && (!g_ascii_strcasecmp(*words, "Incomplete") || !g_ascii_strcasecmp(*words, "job")))
        words++;
    if (!*words)
        return fail_usage(error, "too few arguments: name a job");
    for (; *words; words++)
        if (!act_on_word(scontrol->cli, action, *words, error))
            return false;
    return true;
}

bool scontrol_hold(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct job_action action = {{JOB_VERB(HOLD), HOLD(USER)}, SLURM_UNFINISHED_STATES};
    return act(scontrol, action, words, error);
}

bool scontrol_hold_as_user(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct job_action action = {{JOB_VERB(HOLD), HOLD(USER)}, SLURM_UNFINISHED_STATES, true};
    return act(scontrol, action, words, error);
}

bool scontrol_release(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct job_action action = {{JOB_VERB(RELEASE), JOB_ALL_HOLDS}, SLURM_UNFINISHED_STATES};
    return act(scontrol, action, words, error);
}

bool scontrol_requeue(struct scontrol *scontrol, const char *const *words, GError **error)
{
    return act(scontrol, (struct job_action){{JOB_VERB(RERUN)}, STARTED_STATES}, words, error);
}

bool scontrol_requeue_held(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct job_action action = {{JOB_VERB(RERUN)}, STARTED_STATES, .holds_after = true};
    return act(scontrol, action, words, error);
}

bool scontrol_suspend(struct scontrol *scontrol, const char *const *words, GError **error)
{
    return act(scontrol, (struct job_action){{JOB_VERB(SUSPEND)}, STARTED_STATES}, words, error);
}

bool scontrol_resume(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct job_action action = {{JOB_VERB(RESUME)}, 1U << SLURM_SUSPENDED};
    return act(scontrol, action, words, error);
}

/* A script starts only once all of its job's nodes are ready, so there is nothing to wait for. */
bool scontrol_wait_for_nodes(struct scontrol *scontrol, const char *const *words, GError **error)
{
    return act(scontrol, (struct job_action){.states = STARTED_STATES}, words, error);
}
