#include "sched/rules/node/registration.h"

#include <inttypes.h>

#include "proto/auth/revocation.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/lifecycle/sisters.h"
#include "sched/resource/gres.h"
#include "sched/rules/cluster/reconcile.h"
#include "sched/rules/node/auto_offline.h"
#include "sched/rules/node/lease_terms.h"
#include "sched/rules/node/loss.h"
#include "sched/rules/node/node_put.h"

static bool check_word(const char *what, const char *word, size_t bytes_max, GError **error)
{
    size_t length = strlen(word);
    bool valid = length && length <= bytes_max;
    for (size_t i = 0; valid && i < length; i++)
        valid = g_ascii_isalnum(word[i]) || strchr("._-", word[i]);
    if (valid)
        return true;
    g_autofree char *shown = g_strescape(word, NULL);
    return fail(error, INVALID, "%s '%.80s' must be 1 to %zu letters, digits, '.', '_' or '-'",
                what, shown, bytes_max);
}

static bool check_gres_name(const char *name, GError **error)
{
    g_auto(GStrv) words = g_strsplit(name, ":", 2);
    return check_word("the resource", words[0] ?: "", NODE_WORD_BYTES_MAX, error) &&
           (!words[1] || check_word("the type", words[1], NODE_WORD_BYTES_MAX, error));
}

/* One that is named twice without a type counts as the sum. */
static bool check_types(const struct model *model, const Waka__Resources *resources, GError **error)
{
    for (size_t i = 0; i < resources->n_gres; i++)
        if (gres_has_type(resources->gres[i]->name))
            return model_has_format(model, FORMAT_WITH_GRES_TYPES)
                       ? gres_check_distinct(resources->gres, resources->n_gres, error)
                       : fail(error, UNSUPPORTED,
                              "%s has a type, which needs format %d: run `waka cluster finalize` "
                              "first",
                              resources->gres[i]->name, FORMAT_WITH_GRES_TYPES);
    return true;
}

static bool check_resources(const Waka__Resources *resources, GError **error)
{
    if (!resources || !resources->procs || resources->procs > NODE_PROCS_MAX)
        return fail(error, INVALID, "a node has 1 to %d processors", NODE_PROCS_MAX);
    if (resources->memory_mb > NODE_MEMORY_MB_MAX)
        return fail(error, INVALID, "a node has at most %d MB of memory", NODE_MEMORY_MB_MAX);
    if (resources->n_gres > NODE_GRES_MAX)
        return fail(error, INVALID, "a node has at most %d generic resources", NODE_GRES_MAX);
    for (size_t i = 0; i < resources->n_gres; i++)
        if (!check_gres_name(resources->gres[i]->name, error))
            return false;
    return true;
}

static bool check_hardware(const Waka__Hardware *hardware, GError **error)
{
    if (!hardware->cores || hardware->cores > NODE_PROCS_MAX)
        return fail(error, INVALID, "a node has 1 to %d cores", NODE_PROCS_MAX);
    if (hardware->n_gpus > NODE_GPUS_MAX ||
        waka__hardware__get_packed_size(hardware) > NODE_HARDWARE_BYTES_MAX)
        return fail(error, INVALID, "a node has at most %d GPUs, described in %d bytes",
                    NODE_GPUS_MAX, NODE_HARDWARE_BYTES_MAX);
    for (size_t i = 0; i < hardware->n_gpus; i++)
        if (!check_word("the type", hardware->gpus[i]->type, NODE_WORD_BYTES_MAX, error))
            return false;
    return true;
}

static bool check_claim(const char *name, const Waka__Register *claim, GError **error)
{
    if (g_ascii_strcasecmp(name, GLOBAL_NODE) == 0)
        return fail(error, INVALID, "the node name %s is kept for cluster-wide tokens", name);
    if (strlen(claim->address) > NODE_NAME_BYTES_MAX + sizeof ":65535")
        return fail(error, INVALID, "the node's address is too long");
    if (strlen(claim->boot_id) > NODE_WORD_BYTES_MAX)
        return fail(error, INVALID, "the node's boot id is too long");
    if (claim->detected && claim->detected->n_gres)
        return fail(error, INVALID, "only processors and memory are detected");
    if (claim->hardware && !check_hardware(claim->hardware, error))
        return false;
    if (claim->n_features > NODE_FEATURES_MAX)
        return fail(error, INVALID, "a node has at most %d features", NODE_FEATURES_MAX);
    for (size_t i = 0; i < claim->n_features; i++)
        if (!check_word("the feature", claim->features[i], NODE_WORD_BYTES_MAX, error))
            return false;
    return check_word("the node name", name, NODE_NAME_BYTES_MAX, error) &&
           check_word("the spool id", claim->spool_id, NODE_WORD_BYTES_MAX, error) &&
           check_resources(claim->resources, error);
}

/* Incarnations are numbered by the clock of whoever restores, which may be wrong. So one that has
 * just begun, and starts nothing yet, takes a node whatever that has obeyed. */
static bool check_incarnation(const struct model *model, const Waka__Register *claim,
                              bool needs_inventory, GError **error)
{
    bool is_fresh = needs_inventory && model->cluster->recovery;
    if (claim->incarnation > MAX(model->cluster->incarnation, 1) && !is_fresh)
        return fail(error, WRONG_STATE,
                    "this node has obeyed a later incarnation of the cluster than this replica's");
    return !needs_inventory || claim->inventory ||
           fail(error, WRONG_STATE, "the cluster was restored, and asks what runs here");
}

/* The replica that passed the claim on may not have heard of the removal yet. */
static bool check_not_removed(const struct model *model, const char *name,
                              const Waka__Register *claim, GError **error)
{
    const Waka__Revocation *revocation = model_record(model, KEY(REVOCATION, REVOKED(HOST), name));
    return !revocation || !*revocation->codes || !*claim->boot_id ||
           !revocation_covers(revocation, claim->certificate_codes, 0) ||
           fail(error, REFUSED, "the certificate of node %s has been revoked", name);
}

/* Runs of the old spool may go on, on this machine or another, until their leases end. If its agent
 * is gone, the node is lost in the usual way, which settles that. */
static bool check_spool_may_change(const struct node *node, GError **error)
{
    for (unsigned i = 0; lease_terms_of(node->record) && i < node->tenants->len; i++) {
        const struct job *job = g_array_index(node->tenants, struct node_job, i).job;
        bool is_over = job->status->stop && !job->status->stop->requeue;
        if (run_is_held_by(job, node->name) && run_is_leased(job) && !is_over)
            return fail(error, REFUSED,
                        "node %s has job %s under another spool, and cannot register until that is "
                        "known to have stopped. Does another agent have this name?",
                        node->name, job_label(job->id).text);
    }
    return true;
}

/* Fields that change with no event. An agent that only reconnects changes none of them. */
static void set_passing_fields(const struct model *model, Waka__Node *record,
                               const Waka__Register *claim)
{
    record->address = claim->address;
    if (!model_has_format(model, 2))
        return;
    record->silent = false;
    record->unchecked = claim->unchecked && !record->offline;
    record->boot_id = claim->boot_id;
    record->checked_programs = claim->checked_programs;
    record->enforced = claim->enforced;
}

/* An upgrade changes no node's count of processors, since jobs and scripts rely on it. */
static void set_hardware(const struct model *model, Waka__Node *record, const Waka__Register *claim)
{
    if (!model_has_format(model, 2))
        return;
    record->counted_threads |= record->resources && !record->hardware && claim->hardware;
    record->hardware = claim->hardware;
    record->detected = claim->detected;
}

static uint32_t processors_to_show(const struct model *model, const Waka__Node *record)
{
    if (!record->hardware)
        return record->resources->procs;
    scoped_message const Waka__NodeProfile *profile = config_profile_node(model->config, record);
    return profile->capacity->procs;
}

static bool enrol(struct draft *draft, const char *name, const Waka__Register *claim,
                  GError **error)
{
    const struct node *node = model_node(draft->model, name);
    bool needs_inventory = recovery_needs_inventory(draft->model, node ? node->record : NULL);
    bool has_new_spool =
        node && !needs_inventory && !g_str_equal(node->record->spool_id, claim->spool_id);
    if (!check_claim(name, claim, error) || !check_types(draft->model, claim->resources, error) ||
        !check_incarnation(draft->model, claim, needs_inventory, error) ||
        !check_not_removed(draft->model, name, claim, error) ||
        (has_new_spool && !check_spool_may_change(node, error)))
        return false;
    Waka__Node record = WAKA__NODE__INIT;
    if (node)
        record = *node->record;
    record.name = (char *)name;
    set_hardware(draft->model, &record, claim);
    record.resources = claim->resources;
    record.n_features = claim->n_features;
    record.features = claim->features;
    record.spool_id = claim->spool_id;
    record.returns += record.lost && model_has_format(draft->model, 2);
    record.lost = false;
    if (needs_inventory)
        record.surveyed_in = draft->model->cluster->incarnation;
    bool is_same = node && message_equal(&record, node->record);
    set_passing_fields(draft->model, &record, claim);
    if (is_same) {
        if (!message_equal(&record, node->record))
            draft_put(draft, KEY(NODE, 0, name), &record);
        return true;
    }

    if (has_new_spool)
        node_give_up_runs(draft, node, KNOWN_DEAD, "lost its record of what it had started");
    if (node && node->record->lost)
        node_clear_loss_notes(draft, node);
    bool returned = node && (node->record->lost || needs_inventory);
    const char *verb = !node ? "joined" : returned ? "returned" : "changed";
    enum event_kind kind = !node      ? EVENT_NODE_JOINED
                           : returned ? EVENT_NODE_RETURNED
                                      : EVENT_NODE_CHANGED;
    g_autofree char *text =
        g_strdup_printf("%s (%u processors, %" PRIu64 " MB)", verb,
                        processors_to_show(draft->model, &record), claim->resources->memory_mb);
    node_put(draft, &record, kind, text);
    if (needs_inventory)
        recovery_adopt(draft, name, claim->inventory);
    return true;
}

bool node_enrol(struct draft *draft, const char *name, const Waka__Register *claim, GError **error)
{
    const struct node *known = model_node(draft->model, name);
    scoped_message const Waka__Node *before = known ? message_ref(known->record) : NULL;
    if (!enrol(draft, name, claim, error))
        return false;
    node_note_hardware(draft, model_node(draft->model, name), before);
    return true;
}

const struct node *node_find(const struct model *model, const char *name, GError **error)
{
    return model_node(model, name) ?: fail_null(error, NOT_FOUND, "there is no node %.253s", name);
}
