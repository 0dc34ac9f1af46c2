#include "tests/fuzz/sandbox.h"

#include <stdlib.h>

#include "cmd/lib/commands/tables.h"
#include "cmd/lib/sim/agents.h"
#include "sched/lifecycle/propagate.h"
#include "sched/pass/planner.h"
#include "sched/rules/cluster/membership_ops.h"
#include "sched/rules/dispatch.h"
#include "sched/rules/timers.h"

#define NOW_S 1803859200 /* Monday 2027-03-01T00:00 UTC */

static const char site[] =
    "FSPOLICY DEDICATEDPS\n"
    "RESERVATIONDEPTH 2\n"
    "NODECFG[GLOBAL] GRES=lic:4\n"
    "NODECFG[n4] PARTITION=far\n"
    "CLASSCFG[long] MAX.WCLIMIT=48:00:00\n"
    "QOSCFG[guest] QFLAGS=PREEMPTEE\n"
    "QOSCFG[high] QFLAGS=PREEMPTOR PRIORITY=100\n"
    "USERCFG[DEFAULT] QLIST=guest,high MAXPROC=24 FSTARGET=30\n"
    "SRCFG[night] HOSTLIST=n3 STARTTIME=20:00:00 ENDTIME=6:00:00 USERLIST=root\n";

static const char *const history[] = {
    "waka config apply input",
    "qsub -l nodes=2:ppn=8,walltime=1:00:00,qos=guest",
    "qsub -l nodes=3:ppn=8,walltime=2:00:00",
    "qsub -t 1-5%2 -l walltime=10:00,gres=lic:1",
    "qsub -h -W depend=afterok:1",
    "setres -n keep -u ann -s +5:00:00 -d 1:00:00 n1",
};

static struct sim_cluster *cluster;

char *text_of(GBytes *input)
{
    return g_strndup(g_bytes_get_data(input, NULL) ?: "", g_bytes_get_size(input));
}

struct cli sandbox_cli(void)
{
    static FILE *nowhere;
    static GTimeZone *zone;
    nowhere = nowhere ?: fopen("/dev/null", "we");
    zone = zone ?: g_time_zone_new_utc();
    return (struct cli){.out = nowhere,
                        .err = nowhere,
                        .commands = all_commands,
                        .dialects = all_dialects,
                        .user = "root",
                        .host = "head",
                        .directory = "/",
                        .moment = {NOW_S, zone},
                        .is_simulated = true};
}

const Waka__Reply *sandbox_call(struct draft *draft, const Waka__Request *request)
{
    Waka__Caller root = WAKA__CALLER__INIT;
    root.origin = WAKA__CALLER__ORIGIN__ORIGIN_REPLICA_HOST;
    root.user = root.group = "root";
    root.host = "head";
    const Waka__Caller *caller = request->caller ?: &root;
    /* A replica overwrites what a step says of the replicas, and there are none here. */
    Waka__Step *step = (Waka__Step *)step_of(request);
    if (step)
        step->found = NULL;
    const struct rule *rule = rule_of(request);
    if (!rule || rule->kind != RULE_QUESTION)
        return request->id ? state_evaluate(draft, caller, request)
                           : rules_evaluate(draft, caller, request);
    struct planner *planner = planner_new(model_copy(draft->model));
    const Waka__Reply *reply = rules_answer(planner, draft->moment, caller, request);
    planner_free(planner);
    return reply;
}

struct shell {
    struct draft *draft;
    GBytes *input;
};

static GBytes *read_input(void *data, const char *name, size_t size_max, GError **error)
{
    if (!name || g_str_equal(name, "input"))
        return g_bytes_ref(((struct shell *)data)->input);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "%s: there is no such file", name);
    return NULL;
}

static const Waka__Reply *call(void *data, const Waka__Request *request, GError **error)
{
    scoped_message const Waka__Request *sent = message_copy(request);
    if (sent)
        return sandbox_call(((struct shell *)data)->draft, sent);
    (void)fail(error, INVALID, "the request holds text that is not UTF-8");
    return NULL;
}

int sandbox_run(struct draft *draft, GBytes *input, char *const *words)
{
    struct cli cli = sandbox_cli();
    cli.data = &(struct shell){draft, input};
    cli.read = read_input;
    cli.call = call;
    return cli_run(&cli, words);
}

static void ignore_record(void *data, const struct model *model, struct key key, const void *record)
{
}

static void ignore_event(void *data, const Waka__Event *event)
{
}

static void connect_nodes(void)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Register *claim = arena_message(arena, waka__register);
    claim->spool_id = "simulated";
    claim->resources = arena_message(arena, waka__resources);
    claim->resources->procs = 8;
    claim->resources->memory_mb = 16 << 10;
    arena_append(arena, claim, features, "fast");
    g_assert_true(agents_connect(cluster, (char *[]){"n1", "n2", "n3", "n4", NULL}, claim, NULL));
}

static void take_down(void)
{
    sim_cluster_free(cluster);
}

static void set_up(void)
{
    struct cluster_watcher watcher = {ignore_record, ignore_event};
    cluster = sim_cluster_new(sandbox_cli().moment, watcher, NULL);
    g_assert_nonnull(cluster);
    g_assert_no_errno(atexit(take_down));
    connect_nodes();
    g_autoptr(GBytes) input = g_bytes_new_static(site, sizeof site - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(history); i++) {
        g_auto(GStrv) words = g_strsplit(history[i], " ", -1);
        struct draft *draft = sim_cluster_draft(cluster);
        g_assert_cmpint(sandbox_run(draft, input, words), ==, 0);
        bool acted;
        g_assert_true(sim_cluster_commit(cluster, draft, NULL));
        g_assert_true(sim_cluster_pass(cluster, &acted, NULL));
    }
}

struct draft *sandbox_begin(void)
{
    if (!cluster)
        set_up();
    return sim_cluster_draft(cluster);
}

static void schedule(struct draft *draft)
{
    struct planner *planner = planner_new(model_copy(draft->model));
    int64_t next_pass_s;
    scoped_message const Waka__Plan *plan = planner_pass(planner, draft->moment, &next_pass_s);
    planner_free(planner);
    if (plan)
        plan_commit(draft, plan);
    jobs_settle(draft);
}

void sandbox_end(struct draft *draft)
{
    if (draft->size_bytes) {
        schedule(draft);
        g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
        sandbox_run(draft, nothing, (char *[]){"showq", NULL});
        sandbox_run(draft, nothing, (char *[]){"mdiag", "-r", NULL});
        draft->moment.now_s += 24 * 60 * 60;
        timers_run(draft);
        g_bytes_unref(draft_pack(draft, 1, 1));
    }
    draft_free(draft);
}
