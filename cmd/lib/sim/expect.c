/* Compares what a scenario expects of jobs and reservations with what happened. */
#include "cmd/lib/sim/play.h"

#include <inttypes.h>

#include "proto/base/loops.h"
#include "sched/config/acl.h"
#include "sched/model/held_resources.h"
#include "sched/text/hostlist.h"

static const char *compress(const struct play *play, char *const *hosts)
{
    char *text = hostlist_compress((const char *const *)hosts, g_strv_length((char **)hosts));
    return *hosts ? arena_keep(play->cli->arena, text, g_free) : (g_free(text), "no node");
}

static bool is_subset(char *const *part, char *const *whole)
{
    g_autoptr(GHashTable) members = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *whole; whole++)
        g_hash_table_add(members, *whole);
    while (*part && g_hash_table_contains(members, *part))
        part++;
    return !*part;
}

/* Jobs */

static bool record_fits(const struct job_record *job_record, const struct expectation *expectation)
{
    const GArray *starts = job_record->starts;
    switch (expectation->kind) {
    case EXPECT_JOB_STARTS:
        return starts->len && g_array_index(starts, int64_t, 0) == expectation->time_s;
    case EXPECT_JOB_RESTARTS:
        for (unsigned i = 1; i < starts->len; i++)
            if (g_array_index(starts, int64_t, i) == expectation->time_s)
                return true;
        return false;
    case EXPECT_JOB_ENDS:
        return job_record->ended_s == expectation->time_s;
    case EXPECT_JOB_ON:
        return job_record->hosts && is_subset(job_record->hosts, expectation->hosts);
    default:
        return !starts->len;
    }
}

static const char *wanted_of_job(const struct play *play, const char *name,
                                 const struct expectation *expectation)
{
    const char *verb = expectation->kind == EXPECT_JOB_STARTS ? "start"
                       : expectation->kind == EXPECT_JOB_ENDS ? "end"
                                                              : "start again";
    struct arena *arena = play->cli->arena;
    if (expectation->kind == EXPECT_JOB_NEVER_STARTS)
        return arena_printf(arena, "job %s never to start", name);
    if (expectation->kind == EXPECT_JOB_ON)
        return arena_printf(arena, "job %s to run on %s", name, compress(play, expectation->hosts));
    return arena_printf(arena, "job %s to %s at %s", name, verb,
                        play_time(play, expectation->time_s));
}

static char *tell(const struct play *play, const struct job_record *job_record)
{
    GString *text = g_string_new(job_record->starts->len ? "" : "no start");
    for (unsigned i = 0; i < job_record->starts->len; i++) {
        const char *time = play_time(play, g_array_index(job_record->starts, int64_t, i));
        if (i == 0)
            g_string_append_printf(text, "a start at %s on %s", time,
                                   compress(play, job_record->hosts));
        else
            g_string_append_printf(text, ", another at %s", time);
    }
    if (job_record->ended_s)
        g_string_append_printf(text, ", and its end at %s", play_time(play, job_record->ended_s));
    return g_string_free(text, FALSE);
}

static void judge_job(struct play *play, const char *name, const struct expectation *expectation)
{
    bool known = false;
    for_each_pointer (const struct job_record, job_record, play->job_log->records) {
        if (!g_str_equal(job_record->name, name))
            continue;
        known = true;
        if (!record_fits(job_record, expectation)) {
            g_autofree char *got = tell(play, job_record);
            play_fail(play, expectation->line, wanted_of_job(play, name, expectation), got);
        }
    }
    /* A job that was refused never starts; a misspelt name proves nothing. */
    bool refused = expectation->kind == EXPECT_JOB_NEVER_STARTS &&
                   g_hash_table_contains(play->refused_words, name);
    if (!known && !refused)
        play_fail(play, expectation->line, wanted_of_job(play, name, expectation),
                  "no job of that name");
}

/* Reservations */

static void judge_start(struct play *play, const struct expectation *expectation)
{
    struct arena *arena = play->cli->arena;
    struct moment moment = state_moment(play->cluster->state, expectation->time_s);
    const char *got = "no such reservation at that time";
    struct span next;
    for_each_reservation (reservation, play->cluster->state->model) {
        if (!reservation_is_called(reservation, expectation->text) ||
            !window_occurrence(reservation->window, moment.now_s, moment.zone, &next))
            continue;
        if (next.start_s == moment.now_s)
            return;
        got = arena_printf(arena, "a start at %s", play_time(play, next.start_s));
    }
    play_fail(play, expectation->line,
              arena_printf(arena, "reservation %s to start at %s", expectation->text,
                           play_time(play, moment.now_s)),
              got);
}

static char **hosts_held(const struct model *model, const char *name)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
    g_hash_table_add(seen, GLOBAL_NODE);
    for_each_reservation (reservation, model) {
        if (!reservation_is_called(reservation, name))
            continue;
        struct shares shares = reservation_shares(model, reservation, arena);
        for (size_t i = 0; i < shares.count; i++)
            if (g_hash_table_add(seen, shares.items[i]->node))
                g_strv_builder_add(hosts, shares.items[i]->node);
    }
    return g_strv_builder_end(hosts);
}

static void judge_holdings(struct play *play, const struct expectation *expectation)
{
    struct arena *arena = play->cli->arena;
    char **wanted = expectation->hosts;
    g_auto(GStrv) held = hosts_held(play->cluster->state->model, expectation->text);
    if (wanted ? is_subset(held, wanted) && is_subset(wanted, held)
               : g_strv_length(held) == expectation->count)
        return;
    play_fail(play, expectation->line,
              arena_printf(arena, "reservation %s to hold %s at %s", expectation->text,
                           wanted ? compress(play, wanted)
                                  : arena_printf(arena, "%" PRIu64 " nodes", expectation->count),
                           play_time(play, expectation->time_s)),
              compress(play, held));
}

void play_judge(struct play *play, const struct expectation *expectation)
{
    struct arena *arena = play->cli->arena;
    unsigned preemptions = play->job_log->preemptions;
    if (expectation->kind == EXPECT_RESERVATION_STARTS)
        judge_start(play, expectation);
    else if (expectation->kind == EXPECT_RESERVATION_HOLDS)
        judge_holdings(play, expectation);
    else if (expectation->kind == EXPECT_PREEMPTIONS && preemptions != expectation->count)
        play_fail(play, expectation->line,
                  arena_printf(arena, "%" PRIu64 " preemptions", expectation->count),
                  arena_printf(arena, "%u", preemptions));
    for (char **name = expectation->jobs; name && *name; name++)
        judge_job(play, *name, expectation);
}
