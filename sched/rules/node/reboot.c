#include "sched/rules/node/reboot.h"

#include "proto/base/compare.h"
#include "sched/config/config.h"
#include "sched/model/node_state.h"
#include "sched/model/timer.h"
#include "sched/rules/node/auto_offline.h"
#include "sched/rules/node/loss.h"
#include "sched/rules/node/registration.h"
#include "sched/text/hostlist.h"
#include "sched/text/units.h"

enum {
    DEFAULT_LIMIT_S = 30 * 60,
    LIMIT_S_MAX = 24 * 60 * 60,
};

/* Records */

static void put_reboot(struct draft *draft, Waka__RollingReboot *reboot)
{
    Waka__Cluster cluster = *draft->model->cluster;
    cluster.reboot = reboot;
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
}

static void put_part(struct draft *draft, const struct node *node, Waka__NodeReboot *part)
{
    Waka__Node record = *node->record;
    record.reboot = part;
    draft_put(draft, KEY(NODE, 0, node->name), &record);
}

static void enter(struct draft *draft, const struct node *node, Waka__NodeReboot__Stage stage)
{
    Waka__NodeReboot part = WAKA__NODE_REBOOT__INIT;
    part.stage = stage;
    part.since_s = draft->moment.now_s;
    part.boot_id = node->record->boot_id;
    part.was_offline = node->record->offline && !node->record->sick;
    put_part(draft, node, &part);
}

static Waka__RebootStatus status_of(const struct model *model)
{
    Waka__RebootStatus status = WAKA__REBOOT_STATUS__INIT;
    status.reboot = model->cluster->reboot;
    for (unsigned i = 0; i < model->nodes->len; i++) {
        const struct node *node = model_node_at(model, i);
        status.waiting += node_is_in_stage(node, REBOOT_STAGE(WAITING));
        status.draining += node_is_in_stage(node, REBOOT_STAGE(DRAINING));
        status.rebooting += node_is_in_stage(node, REBOOT_STAGE(REBOOTING));
    }
    return status;
}

/* How a node's part ends */

static bool has_rebooted(const struct node *node)
{
    return !g_str_equal(node->record->boot_id, node->record->reboot->boot_id);
}

static void succeed(struct draft *draft, const struct node *node)
{
    Waka__RollingReboot reboot = *draft->model->cluster->reboot;
    reboot.done++;
    put_reboot(draft, &reboot);
    draft_event(draft, EVENT_NODE_REBOOTED, node->name, "has rebooted");
    put_part(draft, node, NULL);
}

/* Nothing was done to it, so it says nothing of the reboot. */
static void pass_over(struct draft *draft, const struct node *node)
{
    Waka__RollingReboot reboot = *draft->model->cluster->reboot;
    reboot.failed++;
    put_reboot(draft, &reboot);
    draft_event(draft, EVENT_REBOOT_CANCELLED, node->name, "is down, and will not be rebooted");
    put_part(draft, node, NULL);
}

/* `why` follows the node's name. One that its health check holds offline returns when it passes. */
static void give_up(struct draft *draft, const struct node *node, const char *why)
{
    g_autofree char *cause = g_strdup_printf("%s %s", node->name, why);
    g_autofree char *note = g_strconcat("reboot: it ", why, NULL);
    Waka__RollingReboot reboot = *draft->model->cluster->reboot;
    reboot.failed++;
    if (++reboot.failed_since_resumed > reboot.tolerated && !*reboot.stopped_by) {
        reboot.stopped_by = cause;
        draft_event(draft, EVENT_REBOOT_STOPPED, node->name, "%s", why);
    }
    put_reboot(draft, &reboot);
    put_part(draft, node, NULL);
    if (!node->record->sick)
        node_note_fault(draft, node, note);
    if (node->record->silent)
        node_lose(draft, node->name);
}

void reboot_note_health(struct draft *draft, const struct node *node, const char *fault)
{
    if (!node_is_in_stage(node, REBOOT_STAGE(REBOOTING)) || !has_rebooted(node) || *fault)
        return;
    const Waka__Node *record = node->record;
    const char *lack =
        record->offline && !record->reboot->was_offline ? record->note : node->profile->shortfall;
    g_autofree char *why = g_strconcat("came back, but ", lack, NULL);
    if (*lack)
        give_up(draft, node, why);
    else
        succeed(draft, node);
}

void reboot_note_program_fault(struct draft *draft, const struct node *node, const char *fault)
{
    g_autofree char *why = g_strconcat("could not be rebooted: ", fault, NULL);
    if (node_is_in_stage(node, REBOOT_STAGE(REBOOTING)) && !has_rebooted(node))
        give_up(draft, node, why);
}

static void time_out(struct draft *draft, const struct node *node)
{
    g_autofree char *limit = duration_format(draft->model->cluster->reboot->limit_s);
    g_autofree char *why = g_strdup_printf("did not %s within %s",
                                           has_rebooted(node)     ? "pass its health check"
                                           : node->record->silent ? "come back"
                                                                  : "go down",
                                           limit);
    give_up(draft, node, why);
}

/* The timer */

/* When advance() has something to do for a node that has a part. */
static int64_t node_due_s(const Waka__RollingReboot *reboot, const struct node *node, int64_t now_s)
{
    if (node_is_in_stage(node, REBOOT_STAGE(REBOOTING)))
        return period_end_s(node->record->reboot->since_s, reboot->limit_s, now_s);
    bool leaves_draining = node_is_in_stage(node, REBOOT_STAGE(DRAINING)) &&
                           (*reboot->stopped_by || !node->tenants->len);
    return leaves_draining || node->record->lost || has_rebooted(node) ? now_s : NEVER_S;
}

static void advance(struct draft *draft, const struct node *node)
{
    if (node_is_in_stage(node, REBOOT_STAGE(REBOOTING))) {
        time_out(draft, node);
    } else if (node->record->lost) {
        pass_over(draft, node);
    } else if (has_rebooted(node)) {
        succeed(draft, node);
    } else if (*draft->model->cluster->reboot->stopped_by) {
        enter(draft, node, REBOOT_STAGE(WAITING));
    } else {
        draft_event(draft, EVENT_NODE_REBOOTING, node->name, "has drained, and is rebooting");
        enter(draft, node, REBOOT_STAGE(REBOOTING));
    }
}

static bool may_have_turn(const struct node *node)
{
    return node_is_in_stage(node, REBOOT_STAGE(WAITING)) && !node->record->silent;
}

static unsigned free_turns(const Waka__RebootStatus *status)
{
    unsigned taken = status->draining + status->rebooting;
    return *status->reboot->stopped_by ? 0 : MAX(status->reboot->at_once, taken) - taken;
}

static int64_t due_s(const struct model *model, struct moment moment)
{
    if (!model->cluster->reboot || model->cluster->recovery)
        return NEVER_S;
    Waka__RebootStatus status = status_of(model);
    int64_t first_s = status.waiting || status.draining || status.rebooting ? NEVER_S : 0;
    for (unsigned i = 0; i < model->nodes->len && first_s > moment.now_s; i++) {
        const struct node *node = model_node_at(model, i);
        if (!node->record->reboot)
            continue;
        int64_t own_s = free_turns(&status) && may_have_turn(node)
                            ? moment.now_s
                            : node_due_s(status.reboot, node, moment.now_s);
        first_s = MIN(first_s, own_s);
    }
    return first_s;
}

struct turn_candidate {
    const struct node *node;
    int64_t busy_until_s;
};

static int compare_candidates(const void *left_candidate, const void *right_candidate)
{
    const struct turn_candidate *left = left_candidate, *right = right_candidate;
    return COMPARE(left->busy_until_s, right->busy_until_s)
               ?: COMPARE(left->node->index, right->node->index);
}

static void hand_out_turns(struct draft *draft, unsigned turns)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct turn_candidate));
    for (unsigned i = 0; turns && i < draft->model->nodes->len; i++) {
        const struct node *node = model_node_at(draft->model, i);
        if (may_have_turn(node))
            g_array_append_vals(candidates, &(struct turn_candidate){node, node_busy_until_s(node)},
                                1);
    }
    g_array_sort(candidates, compare_candidates);
    for (unsigned i = 0; i < MIN(turns, candidates->len) && !draft_is_full(draft); i++) {
        const struct node *node = g_array_index(candidates, struct turn_candidate, i).node;
        if (node->tenants->len)
            enter(draft, node, REBOOT_STAGE(DRAINING));
        else
            advance(draft, node);
    }
}

static void end_if_over(struct draft *draft)
{
    Waka__RebootStatus status = status_of(draft->model);
    if (!status.reboot || status.waiting || status.draining || status.rebooting)
        return;
    draft_event(draft, EVENT_REBOOT_ENDED, draft->model->cluster->name,
                "%u of the nodes were rebooted, and %u failed", status.reboot->done,
                status.reboot->failed);
    put_reboot(draft, NULL);
}

static void run(struct draft *draft)
{
    const struct model *model = draft->model;
    int64_t now_s = draft->moment.now_s;
    for (unsigned i = 0; i < model->nodes->len && !draft_is_full(draft); i++) {
        const struct node *node = model_node_at(model, i);
        if (node->record->reboot && node_due_s(model->cluster->reboot, node, now_s) <= now_s)
            advance(draft, node);
    }
    Waka__RebootStatus status = status_of(model);
    hand_out_turns(draft, free_turns(&status));
    end_if_over(draft);
}

const struct timer reboot_timer = {due_s, run};

/* Requests */

static bool add_node(struct call *call, const struct node *node, GError **error)
{
    if (node->record->reboot || node->record->lost || node->record->power)
        return true;
    if (!config_node(call->model->config, node->name)->reboot_program)
        return fail(error, WRONG_STATE,
                    "node %s has no reboot program: name one, as in NODECFG[DEFAULT] "
                    "REBOOTPROGRAM=reboot",
                    node->name);
    if (!*node->record->boot_id)
        return fail(error, WRONG_STATE, "the agent of node %s is too old to reboot it", node->name);
    enter(call->draft, node, REBOOT_STAGE(WAITING));
    return true;
}

/* An order to reboot cannot be taken back. */
static void drop_node(struct draft *draft, const struct node *node)
{
    if (node->record->reboot && !node_is_in_stage(node, REBOOT_STAGE(REBOOTING)))
        put_part(draft, node, NULL);
}

static bool change_named(struct call *call, const Waka__RebootNodes *asked, GError **error)
{
    for (size_t i = 0; i < asked->n_names; i++) {
        const struct node *node = node_find(call->model, asked->names[i], error);
        if (!node || (asked->step == REBOOT_STEP(ADD) && !add_node(call, node, error)))
            return false;
        if (asked->step == REBOOT_STEP(CANCEL))
            drop_node(call->draft, node);
    }
    return true;
}

static void change_settings(struct call *call, const Waka__RebootNodes *asked)
{
    Waka__RollingReboot reboot = WAKA__ROLLING_REBOOT__INIT;
    reboot.user = call->caller->user;
    reboot.began_s = call->moment.now_s;
    reboot.limit_s = DEFAULT_LIMIT_S;
    reboot.at_once = 1;
    if (call->model->cluster->reboot)
        reboot = *call->model->cluster->reboot;
    reboot.at_once = asked->at_once ?: reboot.at_once;
    reboot.limit_s = asked->limit_s ?: reboot.limit_s;
    reboot.tolerated = asked->tolerated >= 0 ? (uint32_t)asked->tolerated : reboot.tolerated;
    if (asked->step == REBOOT_STEP(RESUME)) {
        reboot.stopped_by = "";
        reboot.failed_since_resumed = 0;
    }
    put_reboot(call->draft, &reboot);
}

/* It is stopped while any are left, so that none begins before the next request. */
static void drop_all(struct draft *draft)
{
    for (unsigned i = 0; i < draft->model->nodes->len && !draft_is_full(draft); i++)
        drop_node(draft, model_node_at(draft->model, i));
    Waka__RebootStatus left = status_of(draft->model);
    Waka__RollingReboot reboot = *left.reboot;
    reboot.stopped_by = left.waiting || left.draining ? "it is being cancelled" : "";
    put_reboot(draft, &reboot);
}

static bool check_request(const struct call *call, const Waka__RebootNodes *asked, GError **error)
{
    if ((unsigned)asked->step > REBOOT_STEP(RESUME))
        return fail(error, UNSUPPORTED, "this server does not know that step of a reboot");
    if (asked->n_names > PAGE_NODES_MAX)
        return fail(error, INVALID, "a request names at most %d nodes", PAGE_NODES_MAX);
    if (asked->limit_s < 0 || asked->limit_s > LIMIT_S_MAX)
        return fail(error, INVALID, "a node has at most a day to come back");
    if (!call->model->cluster->reboot && asked->step != REBOOT_STEP(ADD))
        return fail(error, WRONG_STATE, "no reboot is under way");
    return call_require_format(call, 2, "rebooting nodes", error);
}

bool reboot_change(struct call *call, GError **error)
{
    static const enum event_kind events[] = {[REBOOT_STEP(ADD)] = EVENT_REBOOT_ASKED,
                                             [REBOOT_STEP(CANCEL)] = EVENT_REBOOT_CANCELLED,
                                             [REBOOT_STEP(RESUME)] = EVENT_REBOOT_RESUMED};
    const Waka__RebootNodes *asked = call->request->node->reboot;
    if (!check_request(call, asked, error) || !change_named(call, asked, error))
        return false;
    change_settings(call, asked);
    if (asked->step == REBOOT_STEP(CANCEL) && !asked->n_names)
        drop_all(call->draft);

    g_autofree char *names = hostlist_compress((const char **)asked->names, asked->n_names);
    draft_event(call->draft, events[asked->step], call->model->cluster->name, "%s",
                *names ? names : "all of its nodes");
    end_if_over(call->draft);
    return reboot_tell_status(call, error);
}

bool reboot_tell_status(struct call *call, GError **error)
{
    Waka__RebootStatus *status = arena_message(call->arena, waka__reboot_status);
    *status = status_of(call->model);
    oneof_set(call->reply->node, reboot_status, status);
    return true;
}
