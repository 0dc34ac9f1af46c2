/* Runs a scenario: moves the virtual clock from step to step, and checks the expectations. */
#include "cmd/lib/sim/play.h"

#include "cmd/lib/sim/agents.h"
#include "proto/base/idioms.h"

#define AFTERMATH_S (INT64_C(30) * 86400)
#define PASSES_PER_SECOND_MAX 100000

static void see(void *data, const struct model *model, struct key key, const void *record)
{
    struct play *play = data;
    recorder_see(play->recorder, key);
    if (play->cluster)
        job_log_see(play->job_log, model, key, record, play->cluster->now_s);
}

static void hear(void *data, const Waka__Event *event)
{
    struct play *play = data;
    if (!play->verbose || !play->cluster)
        return;
    guint64 id;
    const struct job_record *job_record = NULL;
    if (event_is_about_job(event) && job_label_parse(event->subject, &id))
        job_record = job_log_find(play->job_log, id);
    cli_print(play->cli, "%-9s %s %s%s%s: %s\n", play_time(play, play->cluster->now_s), event->kind,
              event->subject, job_record ? " " : "", job_record ? job_record->name : "",
              event->text);
}

static bool take_step(struct play *play, const struct step *step, GError **error)
{
    switch (step->kind) {
    case STEP_NODES:
    case STEP_UP:
        return agents_connect(play->cluster, step->hosts, step->claim, error);
    case STEP_DOWN:
        return agents_go_silent(play->cluster, step->hosts, error);
    case STEP_FAILOVER:
        return sim_cluster_fail_over(play->cluster, error);
    case STEP_RESTART:
        return sim_cluster_restart(play->cluster, error);
    case STEP_BACKUP:
        return sim_cluster_back_up(play->cluster, error);
    case STEP_RESTORE:
        return agents_outlive_restore(play->cluster, error);
    default:
        return play_command(play, step, error);
    }
}

static bool catch_up(struct play *play, GError **error)
{
    return agents_report(play->cluster, play->job_log, error) &&
           sim_cluster_tidy(play->cluster, error);
}

/* A plan may stop jobs, whose exits make room for the next plan, all within the second. */
static bool schedule(struct play *play, GError **error)
{
    bool acted = true;
    for (unsigned passes = 0; acted; passes++) {
        if (passes > PASSES_PER_SECOND_MAX ||
            passes > 100 + 10 * (unsigned)g_tree_nnodes(play->cluster->state->model->jobs))
            return fail(error, FAILED, "the scheduler keeps changing its plan");
        if (!catch_up(play, error) || !sim_cluster_pass(play->cluster, &acted, error))
            return false;
    }
    return true;
}

/* How far the play has come. */
struct cursor {
    unsigned step;
    unsigned reservation;
    unsigned line; /* Of the step under way, or 0. */
};

static const struct step *next_step(const struct play *play, const struct cursor *cursor)
{
    const GPtrArray *steps = play->scenario->steps;
    return cursor->step < steps->len ? steps->pdata[cursor->step] : NULL;
}

static const struct expectation *next_check(const struct play *play, const struct cursor *cursor)
{
    const GPtrArray *checks = play->scenario->reservations;
    return cursor->reservation < checks->len ? checks->pdata[cursor->reservation] : NULL;
}

static bool play_second(struct play *play, struct cursor *cursor, GError **error)
{
    int64_t now_s = play->cluster->now_s;
    if (!catch_up(play, error))
        return false;
    for (const struct step *step; (step = next_step(play, cursor)) && step->time_s == now_s;) {
        cursor->step++;
        cursor->line = step->line;
        if (!take_step(play, step, error) || !catch_up(play, error))
            return false;
    }
    cursor->line = 0;
    if (!schedule(play, error))
        return false;
    struct replica_state *state = play->cluster->state;
    recorder_look(play->recorder, state->model, state_moment(state, now_s));
    for (const struct expectation *check;
         (check = next_check(play, cursor)) && check->time_s == now_s; cursor->reservation++)
        play_judge(play, check);
    return true;
}

static int64_t next_second_s(const struct play *play, const struct cursor *cursor)
{
    const struct step *step = next_step(play, cursor);
    const struct expectation *check = next_check(play, cursor);
    int64_t scripted_s = MIN(step ? step->time_s : NEVER_S, check ? check->time_s : NEVER_S);
    int64_t agents_s = agents_due_s(play->cluster, play->job_log);
    int64_t cluster_s = sim_cluster_due_s(play->cluster);
    return MAX(MIN(scripted_s, MIN(agents_s, cluster_s)), play->cluster->now_s + 1);
}

static bool play_through(struct play *play, struct cursor *cursor, GError **error)
{
    for (int64_t now_s = play->cluster->now_s; now_s <= play->scenario->last_s + AFTERMATH_S;
         now_s = next_second_s(play, cursor)) {
        play->cluster->now_s = now_s;
        if (!play_second(play, cursor, error))
            return fail_within(error, "at %s, ", play_time(play, now_s));
    }
    for (unsigned i = 0; i < play->scenario->outcomes->len; i++)
        play_judge(play, play->scenario->outcomes->pdata[i]);
    return true;
}

struct play *play_scenario(struct cli *cli, const struct scenario *scenario, bool verbose,
                           struct recorder *recorder)
{
    struct play *play =
        arena_struct(cli->arena, struct play, cli, scenario, verbose, job_log_new(cli->arena),
                     recorder, arena_items(cli->arena, struct failure));
    play->refused_words = arena_table_full(cli->arena, g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GError) error = NULL;
    struct cursor cursor = {0};
    play->cluster =
        sim_cluster_new(scenario->start, (struct cluster_watcher){see, hear, play}, &error);
    if (!play->cluster || !play_through(play, &cursor, &error))
        play_fail(play, cursor.line, "the run to go on", error->message);
    g_clear_pointer(&play->cluster, sim_cluster_free);
    return play;
}
