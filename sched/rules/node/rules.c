/* The rules for requests about nodes, from their agents and from users. */

#include "proto/base/lease_periods.h"
#include "sched/config/config.h"
#include "sched/lifecycle/node_power.h"
#include "sched/lifecycle/run_end.h"
#include "sched/lifecycle/sister_reports.h"
#include "sched/lifecycle/sisters.h"
#include "sched/model/selector.h"
#include "sched/rules/node/auto_offline.h"
#include "sched/rules/node/disconnection.h"
#include "sched/rules/node/lease_terms.h"
#include "sched/rules/node/loss.h"
#include "sched/rules/node/node_put.h"
#include "sched/rules/node/reach.h"
#include "sched/rules/node/reboot.h"
#include "sched/rules/node/registration.h"
#include "sched/rules/node/removal.h"

enum {
    NOTE_BYTES_MAX = 1024,
};

/* Notes go into tables and logs, so each is one short line. */
static char *one_line(struct arena *arena, const char *text)
{
    char *line = g_utf8_make_valid(text, (gssize)strnlen(text, NOTE_BYTES_MAX));
    for (char *at = line; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return arena_keep(arena, line, g_free);
}

static bool enrol(struct call *call, GError **error)
{
    const Waka__Register *claim = call->request->node->enrol;
    const struct node *node = model_node(call->model, call->caller->host);
    if (!node || !*claim->replaces_spool_id ||
        g_str_equal(node->record->spool_id, claim->spool_id) ||
        g_str_equal(node->record->spool_id, claim->replaces_spool_id))
        return node_enrol(call->draft, call->caller->host, claim, error);
    Waka__OtherSpool *other = arena_message(call->arena, waka__other_spool);
    other->spool_id = node->record->spool_id;
    oneof_set(call->reply->node, enrol, other);
    return true;
}

/* An agent that registered before the upgrade was finalized has had no way to leave it. */
static void note_boot_id(struct call *call, const struct node *node, char *boot_id)
{
    Waka__Node record = *node->record;
    record.boot_id = boot_id;
    if (node_lacks_boot_id(call->model, node, boot_id))
        draft_put(call->draft, KEY(NODE, 0, node->name), &record);
}

/* The lease ends well before the node could be judged lost. */
static bool heartbeat(struct call *call, GError **error)
{
    const struct node *node = model_node(call->model, call->caller->host);
    const Waka__Heartbeat *asked = call->request->node->heartbeat;
    bool needs_hardware = asked->knows_hardware && model_has_format(call->model, 2);
    if (!node || node->record->lost || (needs_hardware && !node->record->hardware))
        return fail(error, WRONG_STATE, "node %s must register again", call->caller->host);
    node_note_silence(call->draft, node, false);
    note_boot_id(call, node, asked->boot_id);
    node_power_note_agent(call->draft, node);
    lease_terms_update(call->draft, node, asked);
    Waka__Lease *lease = arena_message(call->arena, waka__lease);
    lease->terms = lease_terms_offer(call->arena, call->model, node);
    lease->returns = node->record->returns;
    lease->received = asked->received;
    int64_t lost_ms = call->model->config->node_lost_s * 1000;
    lease->valid_ms = lease_length_ms(lease->terms ? MIN(lease->terms->lost_ms, lost_ms) : lost_ms);
    lease->renew_ms = MIN(heartbeat_pause_ms(call->model->nodes->len), lease->valid_ms / 3);
    oneof_set(call->reply->node, heartbeat, lease);
    return true;
}

/* NULL unless that is a current run on the caller's node. */
static const struct job *held_job(const struct call *call, uint64_t id, uint32_t attempt)
{
    const struct job *job = model_job(call->model, id);
    return job && job->status->attempt == attempt && run_is_held_by(job, call->caller->host) ? job
                                                                                             : NULL;
}

static void take_run_report(struct call *call, const struct node *node, Waka__RunReport run)
{
    const struct job *job = held_job(call, run.job, run.attempt);
    run.note = one_line(call->arena, run.note);
    run.node_fault = one_line(call->arena, run.node_fault);
    if (job) {
        node_note_run(call->draft, node, job, &run);
        sister_reports_add_end(call->draft, job, node->name, &run);
    } else if (run.superseded && *run.node_fault) {
        node_note_fault(call->draft, node, run.node_fault);
    }
}

/* The run may have ended already, as when it was purged. */
static void take_step(struct call *call, Waka__StepRecord step)
{
    const struct job *job = model_job(call->model, step.job);
    if (!job || job->status->attempt != step.attempt || !job->status->n_shares ||
        !g_str_equal(job->status->shares[0]->node, call->caller->host))
        return;
    step.user = job->spec->user;
    step.name = one_line(call->arena, step.name);
    draft_step(call->draft, &step);
}

/* Whatever is not about a current run on the caller's node is an echo, and is dropped. */
static bool report(struct call *call, GError **error)
{
    const Waka__ReportRuns *reports = call->request->node->report;
    const struct node *node = model_node(call->model, call->caller->host);
    for (size_t i = 0; model_has_format(call->model, 2) && i < reports->n_steps; i++)
        take_step(call, *reports->steps[i]);
    for (size_t i = 0; node && i < reports->n_runs; i++)
        take_run_report(call, node, *reports->runs[i]);
    for (size_t i = 0; i < reports->n_prepared; i++) {
        const Waka__ReportRuns__Prepared *run = reports->prepared[i];
        const struct job *job = held_job(call, run->job, run->attempt);
        if (job)
            sister_reports_add_prepared(call->draft, job, call->caller->host);
    }
    for (size_t i = 0; i < reports->n_begun; i++) {
        const struct job *job = held_job(call, reports->begun[i]->job, reports->begun[i]->attempt);
        if (job && run_is_on(job, call->caller->host))
            node_note_script_begun(call->draft, job);
    }
    return true;
}

/* A check may well fail while the node shuts down. If the fault is real, it is repeated. */
static bool is_shutting_down(const struct node *node)
{
    return node_has_power_state(node, POWER(POWERING_DOWN)) ||
           (node_is_in_stage(node, REBOOT_STAGE(REBOOTING)) &&
            g_str_equal(node->record->boot_id, node->record->reboot->boot_id));
}

/* After a refusal the agent connects anew, and so reports again. */
static bool health(struct call *call, GError **error)
{
    const Waka__Health *said = call->request->node->health;
    const struct node *node = node_find(call->model, call->caller->host, error);
    if (!node)
        return false;
    if (*said->reboot_fault) {
        reboot_note_program_fault(call->draft, node, one_line(call->arena, said->reboot_fault));
        return true;
    }
    if (said->programs != node->profile->programs)
        return fail(error, WRONG_STATE, "the node's hooks have changed meanwhile");
    if (*said->fault && is_shutting_down(node))
        return true;
    node_note_health(call->draft, node, one_line(call->arena, said->fault));
    node_power_note_agent(call->draft, node);
    reboot_note_health(call->draft, node, said->fault);
    return true;
}

static void add_tenant(struct arena *arena, Waka__NodeView *view, const struct node_job *tenant)
{
    bool suspended = tenant->job->status->state == STATE(SUSPENDED);
    Waka__NodeView__Tenant *shown = arena_message(arena, waka__node_view__tenant);
    shown->job = tenant->job->id;
    shown->procs = suspended ? 0 : tenant->resources->procs;
    arena_append(arena, view, tenants, shown);

    view->used->procs += shown->procs;
    view->used->memory_mb += tenant->resources->memory_mb;
    for (size_t i = 0; i < tenant->resources->n_gres; i++)
        gres_add(arena, view->used, tenant->resources->gres[i]->name,
                 tenant->resources->gres[i]->count);
}

/* Empty if there is nothing to say. */
static char *passing_note_of(const struct node *node)
{
    static char *const of_power[] = {[POWER(POWERING_DOWN)] = "powering down, as it is idle",
                                     [POWER(POWERED_DOWN)] = "powered down until it is wanted",
                                     [POWER(POWERING_UP)] = "powering up",
                                     [POWER(FAILED)] = "it did not power up in time"};
    static char *const of_reboot[] = {[REBOOT_STAGE(WAITING)] = "waiting for its turn to reboot",
                                      [REBOOT_STAGE(DRAINING)] = "draining for a reboot",
                                      [REBOOT_STAGE(REBOOTING)] = "rebooting"};
    const Waka__Node *record = node->record;
    if (*node->profile->shortfall)
        return node->profile->shortfall;
    if (node_is_in_doubt(node))
        return record->silent ? "its agent has not been heard from lately"
                              : "its first health check has not ended";
    if (record->power)
        return of_power[record->power->state];
    if (record->reboot)
        return of_reboot[record->reboot->stage];
    return node_in_service(node) && !node_has_checked_programs(node) ? "checking its hooks" : "";
}

/* Every client, however old, then shows that the node gets no jobs, and why. One that is only
 * powered down is not offline, since a job can have it. */
static Waka__Node *record_to_show(struct arena *arena, const struct node *node)
{
    char *note = passing_note_of(node);
    if (!*note || node->record->offline)
        return (Waka__Node *)node->record;
    Waka__Node *shown = arena_message(arena, waka__node);
    *shown = *node->record;
    shown->offline = !node->record->lost && !node_takes_jobs(node) &&
                     !(node->record->power && node_in_service(node));
    if (shown->offline || !*shown->note)
        shown->note = note;
    return shown;
}

static Waka__NodeView *view_of(struct arena *arena, const struct node *node)
{
    Waka__NodeView *view = arena_message(arena, waka__node_view);
    view->node = record_to_show(arena, node);
    view->profile = (Waka__NodeProfile *)node->profile;
    view->used = arena_message(arena, waka__resources);
    for (unsigned i = 0; i < node->tenants->len; i++)
        add_tenant(arena, view, &g_array_index(node->tenants, struct node_job, i));
    return view;
}

static bool list_named(struct call *call, Waka__NodePage *page, GError **error)
{
    const Waka__ListNodes *query = call->request->node->list;
    if (query->n_names > PAGE_NODES_MAX)
        return fail(error, INVALID, "a request names at most %d nodes", PAGE_NODES_MAX);
    for (size_t i = 0; i < query->n_names; i++) {
        const struct node *node = node_find(call->model, query->names[i], error);
        if (!node)
            return false;
        arena_append(call->arena, page, nodes, view_of(call->arena, node));
    }
    return true;
}

static bool list(struct call *call, GError **error)
{
    const Waka__ListNodes *query = call->request->node->list;
    Waka__NodePage *page = arena_message(call->arena, waka__node_page);
    oneof_set(call->reply->node, list, page);
    page->tokens = call->model->config->tokens.items;
    page->n_tokens = call->model->config->tokens.n_items;
    if (query->n_names)
        return list_named(call, page, error);

    unsigned limit = query->limit ? MIN(query->limit, PAGE_NODES_MAX) : PAGE_NODES_MAX;
    unsigned first = *query->after_name ? model_node_after(call->model, query->after_name) : 0;
    unsigned end = MIN(first + limit, call->model->nodes->len);
    for (unsigned i = first; i < end; i++)
        arena_append(call->arena, page, nodes, view_of(call->arena, model_node_at(call->model, i)));
    if (end < call->model->nodes->len)
        page->next_after_name = (char *)model_node_at(call->model, end - 1)->name;
    return true;
}

static void change_node(struct call *call, const struct node *node, const Waka__ChangeNodes *change)
{
    Waka__Node record = *node->record;
    if (change->service != SERVICE(UNCHANGED)) {
        record.offline = change->service == SERVICE(OFFLINE);
        record.sick = false;
    }
    if (change->service == SERVICE(ONLINE) && model_has_format(call->model, 2)) {
        record.repairs++;
        record.n_failed_starts = 0;
    }
    if (change->sets_note)
        record.note = one_line(call->arena, change->note);

    const char *note = *record.note ? arena_printf(call->arena, ": %s", record.note) : "";
    if (record.offline != node->record->offline || record.sick != node->record->sick)
        node_put(
            call->draft, &record, record.offline ? EVENT_NODE_OFFLINE : EVENT_NODE_ONLINE,
            arena_printf(call->arena, "was set %s%s", record.offline ? "offline" : "online", note));
    else if (!g_str_equal(record.note, node->record->note))
        node_put(call->draft, &record, EVENT_NODE_NOTED,
                 arena_printf(call->arena, "had its note %s%s", *note ? "set" : "cleared", note));
    else if (record.repairs != node->record->repairs)
        draft_put(call->draft, KEY(NODE, 0, record.name), &record);
}

static bool declare_dead(struct call *call, const struct node *node, GError **error)
{
    if (!node->record->lost)
        return fail(error, WRONG_STATE,
                    "node %s is not down: it has been heard from within NODELOSTTIME", node->name);
    draft_event(call->draft, EVENT_NODE_FENCED, node->name, "was declared dead");
    node_declare_dead(call->draft, node->name);
    return true;
}

static bool change(struct call *call, GError **error)
{
    const Waka__ChangeNodes *wanted = call->request->node->change;
    if (!wanted->n_names || wanted->n_names > PAGE_NODES_MAX)
        return fail(error, INVALID, "a request changes 1 to %d nodes", PAGE_NODES_MAX);
    if ((unsigned)wanted->service > SERVICE(POWERED))
        return fail(error, UNSUPPORTED, "this server does not know that state of service");
    if (strlen(wanted->note) > NOTE_BYTES_MAX)
        return fail(error, INVALID, "a note has at most %d bytes", NOTE_BYTES_MAX);
    if (wanted->service == SERVICE(REMOVED))
        return removal_remove(call, wanted, error);
    if (wanted->service == SERVICE(POWERED) && !call_require_format(call, 2, "power saving", error))
        return false;
    if (wanted->service == SERVICE(POWERED) && !call->model->config->power.up_program)
        return fail(error, WRONG_STATE, "the configuration has no NODERESUMEPROGRAM");
    for (size_t i = 0; i < wanted->n_names; i++) {
        const struct node *node = node_find(call->model, wanted->names[i], error);
        if (!node)
            return false;
        if (wanted->service == SERVICE(POWERED))
            node_power_up(call->draft, node);
        else if (wanted->service != SERVICE(DEAD))
            change_node(call, node, wanted);
        else if (!declare_dead(call, node, error))
            return false;
    }
    return true;
}

const struct rule node_rules[] = {
    {VERB_CASE(NODE, ENROL), "registering a node", RULE_AGENT, LEVEL_USER, enrol},
    {VERB_CASE(NODE, HEARTBEAT), "a heartbeat", RULE_AGENT, LEVEL_USER, heartbeat},
    {VERB_CASE(NODE, REPORT), "reporting a run", RULE_AGENT, LEVEL_USER, report},
    {VERB_CASE(NODE, HEALTH), "reporting health", RULE_AGENT, LEVEL_USER, health},
    {VERB_CASE(NODE, DISCONNECTION), "reporting a closed connection", RULE_AGENT, LEVEL_USER,
     disconnection_take},
    {VERB_CASE(NODE, REBOOT), "rebooting nodes", RULE_WRITE, LEVEL_ADMIN2, reboot_change},
    {VERB_CASE(NODE, REBOOT_STATUS), "asking about a reboot", RULE_READ, LEVEL_USER,
     reboot_tell_status},
    {VERB_CASE(NODE, LIST), "listing nodes", RULE_READ, LEVEL_USER, list},
    {VERB_CASE(NODE, CHANGE), "changing a node", RULE_WRITE, LEVEL_ADMIN2, change},
    {VERB_CASE(NODE, REACH), "reaching a job", RULE_READ, LEVEL_USER, reach_grant},
    {VERB_CASE(NODE, SPREAD), "spreading a job", RULE_WRITE, LEVEL_USER, reach_spread},
    {VERB_CASE(NODE, TOP), "watching a job", RULE_READ, LEVEL_USER, reach_top},
    {0},
};
