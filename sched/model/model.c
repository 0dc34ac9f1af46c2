#include "sched/model/model.h"

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/model/array.h"
#include "sched/model/job_counts.h"
#include "sched/model/unfinished.h"
#include "sched/text/hostlist.h"

static const Waka__Cluster no_cluster = WAKA__CLUSTER__INIT;

const ProtobufCMessageDescriptor *model_table_type(Waka__Table table)
{
    static const ProtobufCMessageDescriptor *const types[] = {
        [TABLE(CLUSTER)] = &waka__cluster__descriptor,
        [TABLE(MEMBER)] = &waka__member__descriptor,
        [TABLE(CONFIG)] = &waka__config_version__descriptor,
        [TABLE(NODE)] = &waka__node__descriptor,
        [TABLE(JOB_SPEC)] = &waka__job_spec__descriptor,
        [TABLE(JOB_STATUS)] = &waka__job_status__descriptor,
        [TABLE(RESERVATION)] = &waka__reservation__descriptor,
        [TABLE(RESERVATION_HISTORY)] = &waka__reservation_history__descriptor,
        [TABLE(USAGE)] = &waka__usage__descriptor,
        [TABLE(CHECK)] = &waka__check__descriptor,
        [TABLE(REVOCATION)] = &waka__revocation__descriptor,
        [TABLE(DEPENDENT)] = &waka__waiter__descriptor,
        [TABLE(ALARM)] = &waka__waiter__descriptor,
        [TABLE(LETTER)] = &waka__letter__descriptor,
        [TABLE(ALLOCATION)] = &waka__allocation__descriptor,
        [TABLE(JOB_REFUND)] = &waka__job_refund__descriptor,
        [TABLE(OUTSIDE_USE)] = &waka__outside_uses__descriptor,
        [TABLE(INVITATION)] = &waka__invitation__descriptor,
    };
    return (size_t)table < G_N_ELEMENTS(types) ? types[table] : NULL;
}

static void replace_record(const void *slot, const void *record)
{
    const void *old = *(const void **)slot;
    *(const void **)slot = message_ref(record);
    message_unref(old);
}

/* Nodes */

int node_name_compare(const char *left, const char *right)
{
    return strverscmp(left, right);
}

unsigned model_node_after(const struct model *model, const char *name)
{
    unsigned low = 0;
    for (unsigned high = model->nodes->len; low < high;) {
        unsigned middle = (low + high) / 2;
        if (node_name_compare(model_node_at(model, middle)->name, name) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct node *model_node(const struct model *model, const char *name)
{
    const struct node *node = g_hash_table_lookup(model->node_of_name, name);
    return node && node->record ? node : NULL;
}

const GArray *model_token_users(const struct model *model)
{
    const struct node *node = g_hash_table_lookup(model->node_of_name, GLOBAL_NODE);
    return node ? node->tenants : NULL;
}

static char *short_name_of(const char *name)
{
    return g_ascii_strdown(name, (gssize)strcspn(name, "."));
}

static int compare_indexes(const void *left, const void *right)
{
    return COMPARE((*(struct node *const *)left)->index, (*(struct node *const *)right)->index);
}

/* Each once, in order: the nodes that have the short name of any of these. */
static GPtrArray *nodes_like(const struct model *model, char *const *names)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    GPtrArray *nodes = g_ptr_array_new();
    for (; *names; names++) {
        g_autofree char *name = short_name_of(*names);
        for (struct node *node = g_hash_table_lookup(model->node_of_short_name, name); node;
             node = node->same_short_name)
            if (node->record && g_hash_table_add(found, node))
                g_ptr_array_add(nodes, node);
    }
    g_ptr_array_sort(nodes, compare_indexes);
    return nodes;
}

/* A list that spells few names is looked up, rather than tried on every node. */
GPtrArray *model_nodes_in(const struct model *model, const struct hostlist *list)
{
    g_auto(GStrv) names = list ? hostlist_names(list, model->nodes->len / 4) : NULL;
    g_autoptr(GPtrArray) candidates =
        names ? nodes_like(model, names) : g_ptr_array_ref(model->nodes);
    GPtrArray *nodes = g_ptr_array_new();
    for_each_pointer (struct node, node, candidates)
        if (!list || hostlist_matches(list, node->name))
            g_ptr_array_add(nodes, node);
    return nodes;
}

/* A node is known by name from its first mention, because a job's row may come before its node's.
 * It is among model->nodes only while it has a record. */
static struct node *mention_node(struct model *model, const char *name)
{
    struct node *node = g_hash_table_lookup(model->node_of_name, name);
    if (!node) {
        node = g_new0(struct node, 1);
        node->name = g_strdup(name);
        node->tenants = g_array_new(FALSE, FALSE, sizeof(struct node_job));
        g_hash_table_insert(model->node_of_name, (char *)node->name, node);
        char *short_name = short_name_of(name);
        node->same_short_name = g_hash_table_lookup(model->node_of_short_name, short_name);
        g_hash_table_insert(model->node_of_short_name, short_name, node);
    }
    return node;
}

static void free_node(void *data)
{
    struct node *node = data;
    message_unref(node->record);
    message_unref(node->profile);
    g_array_unref(node->tenants);
    g_free((char *)node->name);
    g_free(node);
}

static void profile_node(const struct model *model, struct node *node)
{
    message_unref(node->profile);
    node->profile = node->record ? config_profile_node(model->config, node->record) : NULL;
}

static bool is_switching(const Waka__Node *record)
{
    return record && record->power &&
           (record->power->state == POWER(POWERING_DOWN) ||
            record->power->state == POWER(POWERING_UP));
}

static void apply_node(struct model *model, const char *name, const Waka__Node *record)
{
    struct node *node = mention_node(model, name);
    if (!node->record != !record) {
        unsigned from = record ? model_node_after(model, name) : node->index;
        if (record)
            g_ptr_array_insert(model->nodes, (int)from, node);
        else
            g_ptr_array_remove_index(model->nodes, from);
        for (unsigned i = from; i < model->nodes->len; i++)
            ((struct node *)g_ptr_array_index(model->nodes, i))->index = i;
    }
    model->switching_nodes += is_switching(record) - is_switching(node->record);
    replace_record(&node->record, record);
    profile_node(model, node);
}

/* Jobs */

static int compare_ids(const void *left, const void *right, void *unused)
{
    return COMPARE(((const struct job *)left)->id, ((const struct job *)right)->id);
}

static int compare_ends(const void *left, const void *right, void *unused)
{
    int order = COMPARE(((const struct job *)left)->status->ended_s,
                        ((const struct job *)right)->status->ended_s);
    return order ? order : compare_ids(left, right, NULL);
}

static void free_job(void *data)
{
    struct job *job = data;
    message_unref(job->spec);
    message_unref(job->status);
    g_free(job);
}

static struct job *find_job(const struct model *model, uint64_t id)
{
    if (model->last_applied && model->last_applied->id == id)
        return model->last_applied;
    return id > model->highest_id ? NULL : g_tree_lookup(model->jobs, &(struct job){.id = id});
}

const struct job *model_job(const struct model *model, uint64_t id)
{
    const struct job *job = find_job(model, id);
    return job && job->spec && job->status ? job : NULL;
}

GTreeNode *jobs_after(GTree *jobs, uint64_t id)
{
    return g_tree_upper_bound(jobs, &(struct job){.id = id});
}

static GTree *tree_of(const struct model *model, const struct job *job)
{
    switch (job->status->state) {
    case STATE(QUEUED):
        return model->queued;
    case STATE(COMPLETED):
        return array_is_kept(job->status) ? model->kept_arrays : model->completed;
    case STATE(ARRAY):
        return model->arrays;
    default:
        return model->active;
    }
}

static void index_job(struct model *model, struct job *job)
{
    GTree *tree = tree_of(model, job);
    g_tree_insert(tree, job, job);
    job_counts_change(model->job_counts, job, 1);
    if (tree == model->queued && job_is_member(job->id))
        tallies_count_queued_member(model->tallies, job->spec->user, 1);
    for (size_t i = 0; tree == model->active && i < job->status->n_shares; i++) {
        const Waka__Share *share = job->status->shares[i];
        struct node_job tenant = {job, share->resources};
        g_array_append_val(mention_node(model, share->node)->tenants, tenant);
    }
}

static void evict(GArray *tenants, const struct job *job)
{
    for (unsigned i = 0; i < tenants->len; i++)
        if (g_array_index(tenants, struct node_job, i).job == job) {
            g_array_remove_index(tenants, i);
            return;
        }
}

static void unindex_job(struct model *model, struct job *job)
{
    GTree *tree = tree_of(model, job);
    g_tree_remove(tree, job);
    job_counts_change(model->job_counts, job, -1);
    if (tree == model->queued && job_is_member(job->id))
        tallies_count_queued_member(model->tallies, job->spec->user, -1);
    for (size_t i = 0; tree == model->active && i < job->status->n_shares; i++)
        evict(mention_node(model, job->status->shares[i]->node)->tenants, job);
}

/* Waiting jobs mostly have the same status as the one before, with nothing nested in it. Keeping
 * one copy saves a quarter of a job's memory, and a pass finds it in the processor's cache. */
static const void *share_status(struct model *model, const void *status)
{
    size_t size = sizeof(Waka__JobStatus);
    if (!status || message_memory_bytes(status) != size)
        return status;
    const void *last = model->last_plain_status;
    if (!last || memcmp(last, status, size) != 0)
        replace_record(&model->last_plain_status, status);
    return model->last_plain_status;
}

const Waka__JobSpec *model_share_spec(struct model *model, const Waka__JobSpec *spec)
{
    const Waka__JobSpec **lender =
        &model->lenders[g_str_hash(spec->user) % G_N_ELEMENTS(model->lenders)];
    const Waka__JobSpec *borrower = *lender ? message_borrow(spec, *lender) : NULL;
    if (!borrower) {
        replace_record(lender, spec);
        return spec;
    }
    message_unref(spec);
    return borrower;
}

static bool is_unfinished(const Waka__JobSpec *spec, const Waka__JobStatus *status)
{
    return spec && status && status->state != STATE(COMPLETED);
}

static void apply_spec(struct model *model, struct job *job, const Waka__JobSpec *spec)
{
    if (spec)
        tallies_count(model->tallies, spec, 1);
    if (job->spec)
        tallies_count(model->tallies, job->spec, -1);
    if (is_unfinished(job->spec, job->status))
        unfinished_remove(model->unfinished, job);
    replace_record(&job->spec, spec);
    if (is_unfinished(job->spec, job->status))
        unfinished_add(model->unfinished, job);
}

static void apply_status(struct model *model, struct job *job, const Waka__JobStatus *status)
{
    bool was_unfinished = is_unfinished(job->spec, job->status);
    replace_record(&job->status, share_status(model, status));
    if (was_unfinished != is_unfinished(job->spec, job->status))
        (was_unfinished ? unfinished_remove : unfinished_add)(model->unfinished, job);
}

static void apply_job(struct model *model, struct key key, const void *record)
{
    struct job *job = find_job(model, key.number);
    if (!job) {
        job = g_new0(struct job, 1);
        job->id = key.number;
        g_tree_insert(model->jobs, job, job);
        model->highest_id = MAX(model->highest_id, job->id);
    }
    model->last_applied = job;
    if (job->spec && job->status)
        unindex_job(model, job);
    if (key.table == TABLE(JOB_SPEC))
        apply_spec(model, job, record);
    else
        apply_status(model, job, record);
    if (job->spec && job->status)
        index_job(model, job);
    else if (!job->spec && !job->status)
        g_tree_remove(model->jobs, g_steal_pointer(&model->last_applied));
}

/* The other tables, which are small, share one tree. */

static int compare_keys(const void *left_key, const void *right_key, void *unused)
{
    const struct key *left = left_key;
    const struct key *right = right_key;
    if (left->table != right->table)
        return COMPARE(left->table, right->table);
    if (left->number != right->number)
        return COMPARE(left->number, right->number);
    return strcmp(left->name, right->name);
}

static void free_key(void *key)
{
    g_free((char *)((struct key *)key)->name);
    g_free(key);
}

const void *model_next(const struct model *model, struct key *key)
{
    GTreeNode *place = g_tree_upper_bound(model->records, key);
    const struct key *next = place ? g_tree_node_key(place) : NULL;
    if (!next || next->table != key->table)
        return NULL;
    *key = *next;
    return g_tree_node_value(place);
}

bool config_versions_have_same_files(const Waka__ConfigVersion *left,
                                     const Waka__ConfigVersion *right)
{
    bool is_same = left && right && left->n_files == right->n_files;
    for (size_t i = 0; is_same && i < left->n_files; i++)
        is_same =
            left->files[i] == right->files[i] || message_equal(left->files[i], right->files[i]);
    return is_same;
}

void model_expect_config(struct model *model, const Waka__ConfigVersion *source,
                         struct config *config)
{
    config_free(model->spare_config);
    model->spare_config = config_share(config);
    message_unref(model->spare_source);
    model->spare_source = message_copy(source);
}

bool model_has_parsed(const struct model *model, const Waka__ConfigVersion *source)
{
    return config_versions_have_same_files(source, model->spare_source) ||
           config_versions_have_same_files(source, model->config_source);
}

static struct config *reading_of(const struct model *model, const Waka__ConfigVersion *source)
{
    if (config_versions_have_same_files(source, model->spare_source))
        return config_share(model->spare_config);
    if (config_versions_have_same_files(source, model->config_source))
        return config_share(model->config);
    return config_of_version(source);
}

static void follow_cluster(struct model *model)
{
    const Waka__Cluster *cluster = model_record(model, KEY(CLUSTER, 0, ""));
    model->cluster = cluster ? cluster : &no_cluster;

    const void *source = model_record(model, KEY(CONFIG, model->cluster->config_version, ""));
    if (source == model->config_source)
        return;
    struct config *config = reading_of(model, source);
    config_free(model->spare_config);
    model->spare_config = model->has_draft ? config_share(model->config) : NULL;
    replace_record(&model->spare_source, model->has_draft ? model->config_source : NULL);
    config_free(model->config);
    model->config = config;
    replace_record(&model->config_source, source);
    model->config_changes++;
    for (unsigned i = 0; i < model->nodes->len; i++)
        profile_node(model, g_ptr_array_index(model->nodes, i));
}

static void apply_record(struct model *model, struct key key, const void *record)
{
    int rows_before = g_tree_nnodes(model->records);
    if (key.table == TABLE(LETTER))
        tallies_replace_letter(model->tallies, model_record(model, key), record);
    if (record) {
        key.name = g_strdup(key.name);
        g_tree_replace(model->records, g_memdup2(&key, sizeof key), (void *)message_ref(record));
    } else {
        g_tree_remove(model->records, &key);
    }
    int added = g_tree_nnodes(model->records) - rows_before;
    model->usage_rows += key.table == TABLE(USAGE) ? added : 0;
    model->revocation_rows += key.table == TABLE(REVOCATION) ? added : 0;
    model->invitation_rows += key.table == TABLE(INVITATION) ? added : 0;
    model->letter_rows += key.table == TABLE(LETTER) ? added : 0;
    if (key.table == TABLE(CLUSTER) || key.table == TABLE(CONFIG))
        follow_cluster(model);
}

/* The whole */

void model_apply(struct model *model, struct key key, const void *record)
{
    if (key.table == TABLE(JOB_SPEC) || key.table == TABLE(JOB_STATUS))
        apply_job(model, key, record);
    else if (key.table == TABLE(NODE))
        apply_node(model, key.name, record);
    else
        apply_record(model, key, record);
}

const void *model_record(const struct model *model, struct key key)
{
    if (key.table == TABLE(JOB_SPEC) || key.table == TABLE(JOB_STATUS)) {
        const struct job *job = find_job(model, key.number);
        if (!job)
            return NULL;
        return key.table == TABLE(JOB_SPEC) ? (void *)job->spec : (void *)job->status;
    }
    if (key.table == TABLE(NODE)) {
        const struct node *node = model_node(model, key.name);
        return node ? node->record : NULL;
    }
    return g_tree_lookup(model->records, &key);
}

struct model *model_new(void)
{
    struct model *model = g_new0(struct model, 1);
    struct arena *arena = model->arena = arena_new();
    model->cluster = &no_cluster;
    model->config = config_of_version(NULL);
    model->jobs = arena_tree(arena, compare_ids, NULL, free_job);
    model->queued = arena_tree(arena, compare_ids, NULL, NULL);
    model->active = arena_tree(arena, compare_ids, NULL, NULL);
    model->arrays = arena_tree(arena, compare_ids, NULL, NULL);
    model->completed = arena_tree(arena, compare_ends, NULL, NULL);
    model->kept_arrays = arena_tree(arena, compare_ends, NULL, NULL);
    model->nodes = arena_list(arena);
    model->node_of_name = arena_table_full(arena, g_str_hash, g_str_equal, NULL, free_node);
    model->node_of_short_name = arena_table_full(arena, g_str_hash, g_str_equal, g_free, NULL);
    model->tallies = tallies_new(arena);
    model->unfinished = unfinished_new(arena);
    model->job_counts = job_counts_new(arena);
    model->records = arena_tree(arena, compare_keys, free_key, (GDestroyNotify)message_unref);
    return model;
}

void model_visit_all_but_jobs(const struct model *model, record_visitor *visit, void *data)
{
    for (GTreeNode *place = g_tree_node_first(model->records); place;
         place = g_tree_node_next(place))
        visit(data, *(const struct key *)g_tree_node_key(place), g_tree_node_value(place));
    for_each_pointer (const struct node, node, model->nodes)
        visit(data, KEY(NODE, 0, node->name), node->record);
}

uint64_t model_visit_jobs(const struct model *model, uint64_t after_id, unsigned count_max,
                          record_visitor *visit, void *data)
{
    for_each_job_from (job, jobs_after(model->jobs, after_id)) {
        visit(data, KEY(JOB_SPEC, job->id, ""), job->spec);
        visit(data, KEY(JOB_STATUS, job->id, ""), job->status);
        if (--count_max == 0)
            return job->id;
    }
    return 0;
}

void model_for_each_record(const struct model *model, record_visitor *visit, void *data)
{
    model_visit_all_but_jobs(model, visit, data);
    model_visit_jobs(model, 0, G_MAXUINT, visit, data);
}

static void copy_record(void *copy, struct key key, const void *record)
{
    model_apply(copy, key, record);
}

struct model *model_copy(const struct model *model)
{
    struct model *copy = model_new();
    copy->spare_config = config_share(model->config);
    copy->spare_source = message_ref(model->config_source);
    model_for_each_record(model, copy_record, copy);
    return copy;
}

void model_free(struct model *model)
{
    arena_free(model->arena);
    config_free(model->config);
    message_unref(model->config_source);
    config_free(model->spare_config);
    message_unref(model->spare_source);
    message_unref(model->last_plain_status);
    for (size_t i = 0; i < G_N_ELEMENTS(model->lenders); i++)
        message_unref(model->lenders[i]);
    g_free(model);
}
