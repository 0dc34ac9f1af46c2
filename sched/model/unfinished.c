#include "sched/model/unfinished.h"

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/model/model.h"
#include "sched/model/split.h"

struct unfinished {
    /* Keys and values are struct job. Few users ever ask for a job by name, so a user's jobs are
     * entered only from the first time that they do. That saves 48 bytes a job in every model. */
    GTree *by_name;
    GHashTable *users; /* The names of those who have. */
    GTree *gres;       /* How many chunks ask for each kind. */
};

static int compare_names(const void *left_job, const void *right_job, void *unused)
{
    const struct job *left = left_job;
    const struct job *right = right_job;
    return strcmp(left->spec->user, right->spec->user)
               ?: strcmp(left->spec->name, right->spec->name)
                      ?: COMPARE(left->id, right->id);
}

struct unfinished *unfinished_new(struct arena *arena)
{
    struct unfinished *unfinished = arena_array(arena, struct unfinished, 1);
    unfinished->by_name = arena_tree(arena, compare_names, NULL, NULL);
    unfinished->users = arena_table_full(arena, g_str_hash, g_str_equal, g_free, NULL);
    unfinished->gres = arena_tree(arena, compare_texts, g_free, NULL);
    return unfinished;
}

static void count_need(GTree *gres, const Waka__Resources *need, int change)
{
    for (size_t i = 0; i < need->n_gres; i++) {
        const char *name = need->gres[i]->name;
        size_t count = GPOINTER_TO_SIZE(g_tree_lookup(gres, name)) + change;
        if (count)
            g_tree_insert(gres, g_strdup(name), GSIZE_TO_POINTER(count));
        else
            g_tree_remove(gres, name);
    }
}

static void count_gres(GTree *gres, const Waka__JobSpec *spec, int change)
{
    for (size_t i = 0; i < spec->n_chunks; i++)
        for_each_need (need, spec->chunks[i])
            count_need(gres, need->each, change);
}

static bool is_indexed(const struct unfinished *unfinished, const struct job *job)
{
    return !job_is_member(job->id) && g_hash_table_contains(unfinished->users, job->spec->user);
}

void unfinished_add(struct unfinished *unfinished, const struct job *job)
{
    if (is_indexed(unfinished, job))
        g_tree_insert(unfinished->by_name, (void *)job, (void *)job);
    count_gres(unfinished->gres, job->spec, 1);
}

void unfinished_remove(struct unfinished *unfinished, const struct job *job)
{
    if (is_indexed(unfinished, job))
        g_tree_remove(unfinished->by_name, job);
    count_gres(unfinished->gres, job->spec, -1);
}

static void index_user(const struct model *model, const char *user)
{
    if (!g_hash_table_add(model->unfinished->users, g_strdup(user)))
        return;
    GTree *const trees[] = {model->queued, model->active, model->arrays};
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++)
        for_each_job (job, trees[i])
            if (!job_is_member(job->id) && g_str_equal(job->spec->user, user))
                g_tree_insert(model->unfinished->by_name, (void *)job, (void *)job);
}

static GTreeNode *first_from(const struct model *model, const char *user, const char *name,
                             uint64_t id)
{
    index_user(model, user);
    Waka__JobSpec spec = {.user = (char *)user, .name = (char *)name};
    return g_tree_lower_bound(model->unfinished->by_name, &(struct job){id, &spec});
}

GTreeNode *unfinished_from_name(const struct model *model, const char *user, const char *name)
{
    return first_from(model, user, name, 0);
}

const struct job *unfinished_last_named(const struct model *model, const char *user,
                                        const char *name, uint64_t id)
{
    GTreeNode *next = first_from(model, user, name, id);
    GTreeNode *place =
        next ? g_tree_node_previous(next) : g_tree_node_last(model->unfinished->by_name);
    const struct job *job = place ? g_tree_node_value(place) : NULL;
    return job && g_str_equal(job->spec->user, user) && g_str_equal(job->spec->name, name) ? job
                                                                                           : NULL;
}

GTree *unfinished_gres(const struct model *model)
{
    return model->unfinished->gres;
}
