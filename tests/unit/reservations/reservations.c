/* What scenarios cannot see: spellings, the cost of following nodes, and the search for a start. */
#include "cmd/lib/sim/check_resources.h"
#include "proto/error.h"
#include "proto/message.h"
#include "sched/config/acl.h"
#include "sched/model/held_resources.h"
#include "sched/rules/node/registration.h"
#include "sched/rules/reservation/records.h"
#include "sched/rules/reservation/selection_result.h"
#include "sched/rules/reservation/standing.h"
#include "sched/rules/timers.h"

#define START_S 1803859200

static GTimeZone *utc;

static void acls_print_as_they_were_meant(void)
{
    static const struct {
        const char *typed, *printed; /* NULL: refused. */
    } cases[] = {
        {"USER==ann", "USER==ann+"},
        {"user=ann:bob-,eve=", "USER==ann+ USER==bob- USER==eve="},
        {"USER==a-b", "USER==a-b+"},
        {"ACCOUNT==*x,QOS!=y,GROUP==^z&", "ACCT==x+* QOS==y! GROUP==z+^&"},
        {"DURATION<=15:00*,PROC>4", "DURATION<=00:15:00+* PROC>4+"},
        {"", NULL},
        {"ann", NULL},
        {"USER==", NULL},
        {"USER==ann,GRUOP==lab", NULL},
        {"USER==~ann", NULL},
        {"DURATION>=60", NULL},
        {"PROC<=many", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Arena) arena = arena_new();
        Waka__Acl acl = WAKA__ACL__INIT;
        bool parsed = acl_parse_typed(arena, cases[i].typed, &acl, NULL);
        g_autofree char *printed = parsed ? acl_format(&acl) : NULL;
        g_assert_cmpstr(printed, ==, cases[i].printed);
    }
}

static void tasks_print_as_they_were_meant(void)
{
    static const struct {
        const char *typed, *printed;
    } cases[] = {
        {"PROCS:2,MEM:512", "PROCS: 2  MEM: 512M"},
        {"procs=-1;mem=2gb", "PROCS: [ALL]  MEM: 2048M"},
        {"gres:acusim:2", "acusim: 2"},
        {"GRES=acusim;GPUS=3", "acusim: 1  gpus: 3"},
        {"", NULL},
        {"PROCS", NULL},
        {"PROCS:0", NULL},
        {"SWAP:1", NULL},
        {"GRES=gpus:H100:2;GPUS:a100:1", "gpus:h100: 2  gpus:a100: 1"},
        {"gres:a:PROCS:2", "PROCS: 2  a: 1"},
        {"gres:a,b:2", NULL},
        {"gres:gpus:h100:1,GPUS:1", NULL},
        {"gres:a:0", NULL},
        {"gres:a,gres:a", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Arena) arena = arena_new();
        const Waka__Task *task = task_parse(arena, cases[i].typed, NULL);
        g_autofree char *printed = task ? task_format(task) : NULL;
        g_assert_cmpstr(printed, ==, cases[i].printed);
    }
}

static struct draft *draft_at(struct model *model, int64_t now_s)
{
    return draft_new(model, (struct moment){now_s, utc}, (struct blob_reader){0});
}

static void enrol(struct draft *draft, unsigned number, uint32_t procs)
{
    g_autofree char *name = g_strdup_printf("n%u", number);
    Waka__Resources resources = WAKA__RESOURCES__INIT;
    resources.procs = procs;
    resources.memory_mb = 1024;
    Waka__Register claim = WAKA__REGISTER__INIT;
    claim.resources = &resources;
    claim.spool_id = "spool";
    g_assert_true(node_enrol(draft, name, &claim, NULL));
}

static void configure(struct model *model, const char *text)
{
    Waka__ConfigFile file = WAKA__CONFIG_FILE__INIT;
    file.text = binary_of_string(text);
    Waka__ConfigVersion version = WAKA__CONFIG_VERSION__INIT;
    version.n_files = 1;
    version.files = (Waka__ConfigFile *[]){&file};
    Waka__Cluster cluster = WAKA__CLUSTER__INIT;
    cluster.config_version = 1;
    struct draft *draft = draft_at(model, START_S);
    draft_put(draft, KEY(CONFIG, 1, ""), &version);
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
    reservations_reconcile(draft, "the test");
    draft_keep(draft);
}

/* Each node has an entry to itself, and a thousand join each second. */
static void nodes_joining_one_by_one_write_little(void)
{
    enum {
        NODES = 10000
    };
    g_autoptr(Model) model = model_new();
    configure(model, "SRCFG[all] HOSTLIST=ALL PERIOD=INFINITY USERLIST=a\n"
                     "SRCFG[most] TASKCOUNT=9000 ACCESS=SHARED PERIOD=INFINITY USERLIST=a\n");
    size_t written_bytes = 0;
    for (unsigned number = 0; number < NODES; number++) {
        struct draft *draft = draft_at(model, START_S + number / 1000);
        timers_run(draft);
        enrol(draft, number, 1);
        written_bytes += draft->size_bytes;
        draft_keep(draft);
    }
    g_assert_cmpuint(written_bytes / NODES, <, 2000);

    g_autoptr(Arena) arena = arena_new();
    g_assert_cmpuint(reservation_shares(model, reservation_find(model, "all", NULL), arena).count,
                     ==, NODES);
    g_assert_cmpuint(reservation_find(model, "most", NULL)->n_shares, ==, 9000);
    Waka__ReservationHistory history = reservation_history(model, "all.1");
    g_assert_cmpstr(history.changes[0]->cause, ==, "the test");
    g_assert_cmpuint(history.n_changes + history.forgotten, ==, NODES + 1);
}

enum {
    SMALL_NODES = 3,
    SMALL_PROCS = 4,
    TICKS = 40
};

static void reserve_at_random(struct draft *draft, unsigned number, int used[SMALL_NODES][TICKS])
{
    g_autoptr(Arena) arena = arena_new();
    int node = g_test_rand_int_range(0, SMALL_NODES);
    int from = g_test_rand_int_range(0, 15);
    int until = from + g_test_rand_int_range(1, 10);
    Waka__Share *share = arena_message(arena, waka__share);
    share->node = arena_printf(arena, "n%d", node);
    share->resources = arena_message(arena, waka__resources);
    share->resources->procs = g_test_rand_int_range(1, SMALL_PROCS + 1);
    for (int tick = from; tick < until; tick++)
        used[node][tick] += (int)share->resources->procs;

    Waka__Reservation *reservation = arena_message(arena, waka__reservation);
    reservation->id = arena_printf(arena, "r.%u", number);
    reservation->window = arena_message(arena, waka__window);
    reservation->window->start_s = START_S + from;
    reservation->window->end_s = START_S + until;
    arena_append(arena, reservation, shares, share);
    draft_put(draft, KEY(RESERVATION, 0, reservation->id), reservation);
}

static int earliest_by_counting(int used[SMALL_NODES][TICKS], int tasks, int length)
{
    for (int start = 0;; start++) {
        int vacant = 0;
        for (int node = 0; node < SMALL_NODES; node++) {
            int peak = 0;
            for (int tick = start; tick < start + length; tick++)
                peak = MAX(peak, used[node][tick]);
            vacant += MAX(SMALL_PROCS - peak, 0);
        }
        if (vacant >= tasks)
            return start;
    }
}

static void the_earliest_start_is_what_counting_finds(void)
{
    for (unsigned round = 0; round < 500; round++) {
        g_autoptr(Model) model = model_new();
        g_autoptr(Draft) draft = draft_at(model, START_S);
        g_autoptr(Arena) arena = arena_new();
        int used[SMALL_NODES][TICKS] = {0};
        for (unsigned node = 0; node < SMALL_NODES; node++)
            enrol(draft, node, SMALL_PROCS);
        for (unsigned number = 0; number < 8; number++)
            reserve_at_random(draft, number, used);

        Waka__Selection selection = WAKA__SELECTION__INIT;
        selection.task = task_parse(arena, "PROCS:1", NULL);
        struct selector selector = selector_of(model->config, &selection, NULL);
        Waka__Reservation wanted = WAKA__RESERVATION__INIT;
        wanted.window = arena_message(arena, waka__window);
        const struct task_supply *supply =
            task_supply_new(arena, model, draft->moment, &selector, &wanted, AVOID_RESERVATIONS);
        int tasks = g_test_rand_int_range(1, SMALL_NODES * SMALL_PROCS + 1);
        int length = g_test_rand_int_range(1, 12);
        g_assert_cmpint(task_supply_earliest_s(supply, model->nodes, tasks,
                                               (struct span){START_S, START_S + length}),
                        ==, START_S + earliest_by_counting(used, tasks, length));
    }
}

static const struct job *run_on_n0(struct draft *draft, uint64_t id, char *user, int64_t walltime_s)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.user = user;
    spec.walltime_s = walltime_s;
    Waka__Share *share = arena_message(arena, waka__share);
    share->node = "n0";
    share->resources = arena_message(arena, waka__resources);
    share->resources->procs = 1;
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    status.state = WAKA__JOB_STATE__JOB_STATE_RUNNING;
    status.started_s = START_S;
    arena_append(arena, &status, shares, share);
    draft_put(draft, KEY(JOB_SPEC, id, ""), &spec);
    draft_put(draft, KEY(JOB_STATUS, id, ""), &status);
    return model_job(draft->model, id);
}

/* The pass never trespasses, so only this shows that the simulator would notice. */
static void the_simulator_catches_trespassers(void)
{
    g_autoptr(Model) model = model_new();
    configure(model, "SRCFG[r] HOSTLIST=n0 STARTTIME=1:00:00 USERLIST=ann\n");
    g_autoptr(Draft) draft = draft_at(model, START_S);
    enrol(draft, 0, 1);
    g_assert_true(check_admission(model, run_on_n0(draft, 1, "bob", 3600), draft->moment, NULL));
    g_assert_false(check_admission(model, run_on_n0(draft, 1, "bob", 3601), draft->moment, NULL));
    g_assert_true(check_admission(model, run_on_n0(draft, 1, "ann", 3601), draft->moment, NULL));
    g_assert_true(check_capacity(model, model_job(model, 1), NULL));
    g_assert_false(check_capacity(model, run_on_n0(draft, 2, "ann", 60), NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    utc = zone;
    g_test_add_func("/reservations/acls", acls_print_as_they_were_meant);
    g_test_add_func("/reservations/tasks", tasks_print_as_they_were_meant);
    g_test_add_func("/reservations/joining", nodes_joining_one_by_one_write_little);
    g_test_add_func("/reservations/earliest", the_earliest_start_is_what_counting_finds);
    g_test_add_func("/reservations/trespass", the_simulator_catches_trespassers);
    return g_test_run();
}
