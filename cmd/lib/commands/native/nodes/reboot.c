/* `waka nodes reboot`. */
#include "cmd/lib/commands/native/nodes/nodes.h"
#include "proto/base/idioms.h"
#include "sched/rules/node/registration.h"
#include "sched/text/dates.h"
#include "sched/text/hostlist.h"
#include "sched/text/units.h"

enum {
    /* By default, one node in so many has a turn at once. */
    NODES_PER_TURN = 10
};

static const Waka__RebootStatus *status_in(const Waka__Reply *reply)
{
    return reply ? reply->node->reboot_status : NULL;
}

static bool read_settings(const struct arguments *arguments, Waka__RebootNodes *wanted,
                          GError **error)
{
    guint64 at_once = 0, tolerated = 0;
    const char *limit = option_value(arguments, "limit");
    if (!option_number(arguments, "at-once", 1, HOSTLIST_NAMES_MAX, &at_once, error) ||
        !option_number(arguments, "tolerate", 0, HOSTLIST_NAMES_MAX, &tolerated, error))
        return false;
    if (limit && !duration_parse(limit, &wanted->limit_s, error)) {
        g_prefix_error(error, "--limit: ");
        return as_usage_error(error);
    }
    if (limit && wanted->limit_s <= 0)
        return fail_usage(error, "--limit: a node needs at least a second");
    wanted->at_once = at_once;
    wanted->tolerated = option_given(arguments, "tolerate") ? (int32_t)tolerated : -1;
    bool cancels = option_given(arguments, "cancel"), resumes = option_given(arguments, "resume");
    bool has_all = option_given(arguments, "all");
    if (resumes && (cancels || has_all || arguments->n_operands))
        return fail_usage(error, "--resume is for the whole reboot, and takes no nodes");
    if (has_all && arguments->n_operands)
        return fail_usage(error, "give --all or some nodes, but not both");
    wanted->step = cancels ? REBOOT_STEP(CANCEL) : resumes ? REBOOT_STEP(RESUME) : REBOOT_STEP(ADD);
    return true;
}

struct chosen_nodes {
    struct arena *arena;
    GPtrArray *names;
    GPtrArray *absent; /* Down, or powered down. */
};

static void choose(struct cli *cli, const Waka__NodeView *view, void *data)
{
    struct chosen_nodes *chosen = data;
    g_ptr_array_add(view->node->lost || view->node->power ? chosen->absent : chosen->names,
                    arena_printf(chosen->arena, "%s", view->node->name));
}

static const Waka__RebootStatus *send_names(struct cli *cli, Waka__RebootNodes wanted,
                                            const GPtrArray *names, GError **error)
{
    const Waka__RebootStatus *status = NULL;
    for (unsigned first = 0; first < names->len; first += PAGE_NODES_MAX) {
        wanted.names = (char **)names->pdata + first;
        wanted.n_names = MIN(names->len - first, PAGE_NODES_MAX);
        if (!(status = status_in(cli_ask_verb(cli, node, reboot, &wanted, error)))) {
            nodes_note_partial(first, error);
            break;
        }
    }
    return status;
}

/* Every name is looked up first, so that a slip changes nothing. */
static const Waka__RebootStatus *change_nodes(struct cli *cli, const struct arguments *arguments,
                                              Waka__RebootNodes wanted, bool is_new, GError **error)
{
    char **names = nodes_expand(cli, arguments->operands, error);
    struct chosen_nodes chosen = {cli->arena, arena_list(cli->arena), arena_list(cli->arena)};
    if (wanted.step == REBOOT_STEP(CANCEL))
        chosen.absent = chosen.names;
    if (!names || !nodes_visit(cli, names, choose, &chosen, error))
        return NULL;
    if (chosen.absent != chosen.names && chosen.absent->len) {
        g_autofree char *list =
            hostlist_compress((const char **)chosen.absent->pdata, chosen.absent->len);
        cli_warn(cli, "left out, as down or powered down: %s", list);
    }
    if (!chosen.names->len)
        return fail_null(error, WRONG_STATE, "there is no node to reboot");
    if (is_new && !wanted.at_once)
        wanted.at_once = MAX(chosen.names->len / NODES_PER_TURN, 1);
    return send_names(cli, wanted, chosen.names, error);
}

static const Waka__RebootStatus *change_whole(struct cli *cli, Waka__RebootNodes wanted,
                                              GError **error)
{
    const Waka__RebootStatus *status;
    do
        status = status_in(cli_ask_verb(cli, node, reboot, &wanted, error));
    while (status && wanted.step == REBOOT_STEP(CANCEL) && (status->waiting || status->draining));
    return status;
}

static json_t *json_of(const Waka__RebootStatus *status)
{
    const Waka__RollingReboot *reboot = status->reboot;
    if (!reboot)
        return json_pack("{sb}", "under_way", false);
    return json_pack("{sb so sI si sI si si si si si si so}", "under_way", true, "user",
                     json_text(reboot->user), "began_s", (json_int_t)reboot->began_s, "at_once",
                     reboot->at_once, "limit_s", (json_int_t)reboot->limit_s, "tolerated",
                     reboot->tolerated, "waiting", status->waiting, "draining", status->draining,
                     "rebooting", status->rebooting, "done", reboot->done, "failed", reboot->failed,
                     "stopped_by",
                     *reboot->stopped_by ? json_text(reboot->stopped_by) : json_null());
}

static void print_status(struct cli *cli, const Waka__RebootStatus *status)
{
    const Waka__RollingReboot *reboot = status->reboot;
    if (!reboot) {
        cli_print(cli, "No reboot is under way.\n");
        return;
    }
    g_autofree char *began = date_format(reboot->began_s, cli->moment.zone);
    g_autofree char *limit = duration_format(reboot->limit_s);
    cli_print(cli, "Reboot by %s, since %s: %u at once, each within %s.\n", reboot->user, began,
              reboot->at_once, limit);
    cli_print(cli, "%u waiting, %u draining, %u rebooting, %u done, %u failed.\n", status->waiting,
              status->draining, status->rebooting, reboot->done, reboot->failed);
    if (*reboot->stopped_by)
        cli_print(cli, "Stopped: %s.\nGo on with --resume, or end it with --cancel.\n",
                  reboot->stopped_by);
}

bool run_nodes_reboot(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__RebootNodes wanted = WAKA__REBOOT_NODES__INIT;
    if (!read_settings(arguments, &wanted, error))
        return false;
    const Waka__RebootStatus *status =
        status_in(cli_ask_verb(cli, node, reboot_status, NOTHING, error));
    if (!status)
        return false;
    bool adds = wanted.step == REBOOT_STEP(ADD);
    bool has_settings = wanted.at_once || wanted.limit_s || wanted.tolerated >= 0;
    if (arguments->n_operands || (adds && option_given(arguments, "all")))
        status = change_nodes(cli, arguments, wanted, !status->reboot, error);
    else if (adds && has_settings && !status->reboot)
        return fail_usage(error, "no reboot is under way: name some nodes, or give --all");
    else if (!adds || has_settings)
        status = change_whole(cli, wanted, error);
    if (status && cli->json)
        cli_print_json(cli, json_of(status));
    else if (status)
        print_status(cli, status);
    return status != NULL;
}
