#include "cmd/waka/sim/journal.h"

#include "proto/job_names.h"

static void free_story(void *data)
{
    struct story *story = data;
    g_free(story->name);
    g_array_unref(story->starts);
    g_strfreev(story->hosts);
    g_free(story);
}

struct journal *journal_new(void)
{
    struct journal *journal = g_new0(struct journal, 1);
    journal->stories = g_ptr_array_new_with_free_func(free_story);
    journal->story_of_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    return journal;
}

void journal_free(struct journal *journal)
{
    g_hash_table_unref(journal->story_of_id);
    g_ptr_array_unref(journal->stories);
    g_free(journal);
}

/* A member, whenever it is made, runs for as long as was said of its array. */
static struct story *open_story(struct journal *journal, uint64_t id)
{
    if (!journal_story(journal, id)) {
        const struct story *array = journal_story(journal, job_number(id));
        struct story *story = g_new(struct story, 1);
        *story = (struct story){.id = id,
                                .name = g_strdup(""),
                                .runs_s = array ? array->runs_s : journal->runs_s,
                                .starts = g_array_new(FALSE, FALSE, sizeof(int64_t))};
        g_ptr_array_add(journal->stories, story);
        g_hash_table_insert(journal->story_of_id, &story->id, story);
    }
    return journal_story(journal, id);
}

static char **hosts_of(const Waka__JobStatus *status)
{
    g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
    for (size_t i = 0; i < status->n_shares; i++)
        if (!g_str_equal(status->shares[i]->node, GLOBAL_NODE))
            g_strv_builder_add(hosts, status->shares[i]->node);
    return g_strv_builder_end(hosts);
}

static bool is_preempted(const Waka__JobStatus *status)
{
    if (status->stop)
        return status->stop->cause == WAKA__STOP__CAUSE__CAUSE_PREEMPTED;
    return status->state == WAKA__JOB_STATE__JOB_STATE_SUSPENDED && status->preempted_by;
}

static void see_status(struct journal *journal, struct story *story, const Waka__JobStatus *before,
                       const Waka__JobStatus *after, int64_t now_s)
{
    journal->preemptions += is_preempted(after) && !is_preempted(before);
    if (after->state == before->state && after->attempt == before->attempt)
        return;
    if (after->state == WAKA__JOB_STATE__JOB_STATE_COMPLETED)
        story->ended_s = now_s;
    if (after->state == WAKA__JOB_STATE__JOB_STATE_RUNNING) {
        g_array_append_val(story->starts, now_s);
        story->hosts = story->hosts ?: hosts_of(after);
    }
}

void journal_see(struct journal *journal, const struct model *model, struct key key,
                 const void *record, int64_t now_s)
{
    static const Waka__JobStatus submitted = WAKA__JOB_STATUS__INIT;
    if (record && key.table == WAKA__TABLE__TABLE_JOB_SPEC) {
        struct story *story = open_story(journal, key.number);
        g_free(story->name);
        g_autoptr(Arena) arena = arena_new();
        story->name = g_strdup(job_name(arena, key.number, record));
    } else if (record && key.table == WAKA__TABLE__TABLE_JOB_STATUS) {
        see_status(journal, open_story(journal, key.number), model_record(model, key) ?: &submitted,
                   record, now_s);
    }
}
