/* The cluster as the scheduler sees it: the store's rows, unpacked and indexed.
 *
 * Read the fields freely; only model_apply() changes them. Records are immutable and shared
 * (proto/message.h), so a copy of a model for another thread costs only its indexes. */
#pragma once

#include <glib.h>

#include "proto/base/short_names.h"
#include "proto/job_id.h"
#include "sched/config/nodes.h"
#include "sched/model/user_totals.h"
#include "waka.pb-c.h"

struct config;
struct hostlist;

/* A row's address. A table that has no use for the name leaves it "". */
struct key {
    Waka__Table table;
    uint64_t number;
    const char *name;
};

#define KEY(table, number, name) ((struct key){WAKA__TABLE__TABLE_##table, number, name})

struct job {
    uint64_t id;
    const Waka__JobSpec *spec;
    const Waka__JobStatus *status;
};

/* A running or suspended job's part of one node. */
struct node_job {
    const struct job *job;
    const Waka__Resources *resources;
};

struct node {
    const char *name;
    unsigned index; /* Its place in model->nodes. It moves when a node is added. */
    const Waka__Node *record;
    const Waka__NodeProfile *profile;
    GArray *tenants;              /* Of struct tenant. */
    struct node *same_short_name; /* Private: another with the same short name. */
};

struct model {
    const Waka__Cluster *cluster; /* Never NULL: all zeros before the first leader. */
    struct config *config;        /* Never NULL: the defaults before the first version. */
    unsigned config_changes;      /* Counts up whenever `config` is replaced. */

    /* Trees whose keys and values are struct job, for for_each_job(). */
    GTree *jobs;        /* All, by id. */
    GTree *queued;      /* Held ones too; by id. */
    GTree *active;      /* Running or suspended; by id. */
    GTree *arrays;      /* Unfinished ones, which are in neither of those; by id. */
    GTree *completed;   /* By the time at which they ended. */
    GTree *kept_arrays; /* Likewise, in place of that, for those that array_is_kept(). */

    GPtrArray *nodes; /* Of struct node, in the order of node_name_compare(). */

    unsigned switching_nodes; /* How many are powering down or up. */

    unsigned usage_rows, revocation_rows, letter_rows, invitation_rows; /* For their limits. */

    /* Private. */
    struct arena *arena; /* Has the containers. */
    GHashTable *node_of_name;
    GHashTable *node_of_short_name;
    struct tallies *tallies;
    struct unfinished *unfinished;
    struct job_counts *job_counts;
    GTree *records;
    const Waka__ConfigVersion *config_source;
    bool has_draft;
    /* Or NULL. A draft's version is taken back and then committed, and is parsed only once. */
    struct config *spare_config;
    const Waka__ConfigVersion *spare_source;
    struct job *last_applied; /* Or NULL. A job's two rows mostly come together. */
    uint64_t highest_id;
    const Waka__JobStatus *last_plain_status;
    const Waka__JobSpec *lenders[1024]; /* By a hash of the user's name. */
};

typedef struct model Model;

struct model *model_new(void);
struct model *model_copy(const struct model *model);
void model_free(struct model *model);

/* Saves parsing `source`, if that is the next version to come into force. Shares `config`. */
void model_expect_config(struct model *model, const Waka__ConfigVersion *source,
                         struct config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* Whether `source` could come into force now without being parsed. */
bool model_has_parsed(const struct model *model, const Waka__ConfigVersion *source);

/* Either may be NULL, which is like no other. */
bool config_versions_have_same_files(const Waka__ConfigVersion *left,
                                     const Waka__ConfigVersion *right);

/* The type of a table's values, or NULL for a table that is kept only in the store. */
const ProtobufCMessageDescriptor *model_table_type(Waka__Table table);

/* Puts `record`, taking a reference of its own, or deletes the row if that is NULL. Rows may come
 * in any order: a job exists while it has both its spec and its status. */
void model_apply(struct model *model, struct key key, const void *record);

/* Takes `spec`, and returns a reference to its equal, to be applied in its place. A user's jobs
 * mostly have the same script, environment, paths and names, which are half of a job's memory, and
 * so the result shares those with an earlier job. */
const Waka__JobSpec *model_share_spec(struct model *model, const Waka__JobSpec *spec);

typedef void record_visitor(void *data, struct key key, const void *record);
void model_for_each_record(const struct model *model, record_visitor *visit, void *data);

/* The same in parts. The second returns the id to go on after, or 0 at the end. */
void model_visit_all_but_jobs(const struct model *model, record_visitor *visit, void *data);
uint64_t model_visit_jobs(const struct model *model, uint64_t after_id, unsigned count_max,
                          record_visitor *visit, void *data);

/* Whether what is new in `format` may be written: see sched/rules/cluster/migrations.h. */
static inline bool model_has_format(const struct model *model, uint32_t format)
{
    return model->cluster->format >= format;
}

/* These return NULL for what does not exist. */
const void *model_record(const struct model *model, struct key key);
const struct job *model_job(const struct model *model, uint64_t id);
const struct node *model_node(const struct model *model, const char *name);

/* Steps `key` to the next row of its table and returns that record, or NULL after the last. Not
 * for jobs or nodes. Start from KEY(table, 0, ""):
 *     for (struct key key = KEY(RESERVATION, 0, ""); (record = model_next(model, &key));) */
const void *model_next(const struct model *model, struct key *key);

/* Of struct tenant: the jobs that hold cluster-wide tokens. May be NULL. */
const GArray *model_token_users(const struct model *model);

/* Digits count as numbers, so n2 comes before n10. */
int node_name_compare(const char *left, const char *right);

/* Of struct node, to unref: those that a list matches, in the model's order. NULL matches all. */
GPtrArray *model_nodes_in(const struct model *model, const struct hostlist *list);

/* The index of the first node that sorts after `name`. */
unsigned model_node_after(const struct model *model, const char *name);

static inline const struct node *model_node_at(const struct model *model, unsigned index)
{
    return g_ptr_array_index(model->nodes, index);
}

/* The place in a tree ordered by id of the first job after `id`. */
GTreeNode *jobs_after(GTree *jobs, uint64_t id);

/* The body must not change the tree: collect the ids first. */
#define for_each_job(name, tree) for_each_job_from (name, g_tree_node_first(tree))
#define for_each_job_from(name, first)                                                             \
    for (const struct job *name = NULL, *name##_place = (void *)(first);                           \
         name##_place && ((name) = g_tree_node_value((void *)name##_place), true);                 \
         name##_place = (void *)g_tree_node_next((void *)name##_place))
