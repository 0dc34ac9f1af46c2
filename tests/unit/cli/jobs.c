/* The commands and rules for jobs, in one process, with a clock and users of the test's choosing.
 */
#include <string.h>

#include "cmd/lib/cli/cli.h"
#include "cmd/lib/commands/tables.h"
#include "sched/model/array.h"
#include "sched/rules/dispatch.h"
#include "sched/rules/timers.h"

#define START_S 1800000000 /* 2027-01-15T08:00:00Z */

static struct {
    struct model *model;
    struct draft *draft;
    const char *user;
    const char *script;
    unsigned calls;
    char *printed;
} world;

static const Waka__Reply *evaluate(void *data, const Waka__Request *request, GError **error)
{
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = WAKA__CALLER__ORIGIN__ORIGIN_REPLICA_HOST;
    caller.user = caller.group = (char *)world.user;
    caller.host = "login";
    world.calls++;
    return rules_evaluate(world.draft, &caller, request);
}

static GBytes *read_script(void *data, const char *path, size_t size_max, GError **error)
{
    return g_bytes_new(world.script, strlen(world.script));
}

/* Both streams go to world.printed. */
static int run(const char *user, const char *line)
{
    g_auto(GStrv) argv = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &argv, NULL));
    free(world.printed);
    size_t size;
    FILE *stream = open_memstream(&world.printed, &size);
    world.user = user;
    struct cli cli = {stream,
                      stream,
                      .user = user,
                      .host = "login",
                      .commands = all_commands,
                      .dialects = all_dialects,
                      .directory = "/w",
                      .moment = world.draft->moment,
                      .read = read_script,
                      .call = evaluate};
    int status = cli_run(&cli, argv);
    fclose(stream);
    return status;
}

static void expect(const char *user, const char *line, int status, const char *text)
{
    int got = run(user, line);
    if (got != status || !strstr(world.printed, text))
        g_error("%s: wanted %d and '%s', got %d and '%s'", line, status, text, got, world.printed);
}

static void add_node(const char *name)
{
    Waka__Gres tape = WAKA__GRES__INIT, *gres = &tape;
    tape.name = "tape";
    tape.count = 2;
    Waka__Resources resources = WAKA__RESOURCES__INIT;
    resources.procs = 4;
    resources.memory_mb = 4096;
    resources.n_gres = 1;
    resources.gres = &gres;
    Waka__Node node = WAKA__NODE__INIT;
    node.name = (char *)name;
    node.resources = &resources;
    draft_put(world.draft, KEY(NODE, 0, name), &node);
}

static void play(const void *test)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(Model) model = model_new();
    g_autoptr(Draft) draft =
        draft_new(model, (struct moment){START_S, zone}, (struct blob_reader){0});
    world.model = model;
    world.draft = draft;
    world.script = "echo secret\n";
    Waka__Cluster cluster = WAKA__CLUSTER__INIT;
    cluster.name = "hpc";
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
    add_node("n1.example.org");
    add_node("n2.example.org");
    ((void (*)(void))test)();
}

static const Waka__JobStatus *status_of(uint64_t id)
{
    return model_job(world.model, id)->status;
}

static void start_job(uint64_t id, Waka__Stop *stop)
{
    Waka__Resources resources = WAKA__RESOURCES__INIT;
    resources.procs = 4;
    Waka__Share share = WAKA__SHARE__INIT, *shares = &share;
    share.node = "n1.example.org";
    share.resources = &resources;
    Waka__JobStatus status = *status_of(id);
    status.state = WAKA__JOB_STATE__JOB_STATE_RUNNING;
    status.attempt = 1;
    status.started_s = world.draft->moment.now_s;
    status.n_shares = 1;
    status.shares = &shares;
    status.stop = stop;
    draft_put(world.draft, KEY(JOB_STATUS, id, ""), &status);
}

static Waka__Status submit_raw(Waka__Submit *submit)
{
    Waka__JobRequest job = WAKA__JOB_REQUEST__INIT;
    oneof_set(&job, submit, submit);
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&request, job, &job);
    world.user = "ann";
    scoped_message const Waka__Reply *reply = evaluate(NULL, &request, NULL);
    return reply->status;
}

static void the_leader_says_whose_a_job_is(void)
{
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.user = "bob";
    spec.submitted_s = 1;
    spec.script_digest = "another job's";
    Waka__Submit submit = WAKA__SUBMIT__INIT;
    submit.spec = &spec;
    g_assert_cmpint(submit_raw(&submit), ==, WAKA__STATUS__STATUS_OK);
    const Waka__JobSpec *stored = model_job(world.model, 1)->spec;
    g_assert_cmpstr(stored->user, ==, "ann");
    g_assert_cmpint(stored->submitted_s, ==, START_S);
    g_assert_cmpstr(stored->script_digest, ==, "");
    g_assert_cmpuint(stored->chunks[0]->unit->procs, ==, 1);

    expect("ann", "qsub -W group_list=wheel", 159, "ann is not in the group wheel");
    expect("root", "qsub", 159, "root's jobs are refused");
    expect("ann", "qsub", 0, "2.hpc\n");
}

static void malformed_submissions_leave_nothing(void)
{
    Waka__Submit submit = WAKA__SUBMIT__INIT;
    g_assert_cmpint(submit_raw(&submit), ==, WAKA__STATUS__STATUS_INVALID);

    Waka__Resources unit = WAKA__RESOURCES__INIT;
    Waka__Chunk chunk = WAKA__CHUNK__INIT, *chunks = &chunk;
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    chunk.unit = &unit;
    spec.n_chunks = 1;
    spec.chunks = &chunks;
    submit.spec = &spec;
    static const struct {
        uint32_t count, procs;
        uint64_t memory_mb;
        int64_t walltime_s;
        char *name, *environment;
    } cases[] = {
        {0, 1},
        {UINT32_MAX, UINT32_MAX},
        {65536, 65536},
        {2, 1, (uint64_t)1 << 63},
        {1, 1, 0, -1},
        {1, 1, 0, INT64_MAX},
        {1, .name = "a\033"},
        {1, .environment = "A=unended"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        chunk.count = cases[i].count;
        unit.procs = cases[i].procs;
        unit.memory_mb = cases[i].memory_mb;
        spec.walltime_s = cases[i].walltime_s;
        spec.name = cases[i].name ?: "";
        submit.environment = binary_of_string(cases[i].environment ?: "");
        g_assert_cmpint(submit_raw(&submit), ==, WAKA__STATUS__STATUS_INVALID);
    }
    g_assert_cmpuint(world.model->cluster->last_job_id, ==, 0);
}

static void requests_are_held_up_to_the_cluster(void)
{
    expect("ann", "qsub -l gres=nosuch", 1, "unknown generic resource 'nosuch'");
    expect("ann", "qsub -l advres=nosuch", 1, "no reservation 'nosuch'");
    expect("ann", "qsub -l nodes=N2:ppn=4,gres=Tape:2 -o 'log.$PBS_JOBID'", 0, "1.hpc");
    g_assert_cmpstr(world.printed, ==, "1.hpc\n");
    const Waka__JobSpec *spec = model_job(world.model, 1)->spec;
    g_autofree char *need = chunk_text(spec->chunks[0]);
    g_assert_cmpstr(need, ==, "1 x 4 processors, tape=2 on n2.example.org");
    g_assert_cmpuint(spec->n_tokens, ==, 0);
    expect("ann", "qstat -f 1", 0, "Output_Path = login:/w/log.1.hpc\n");
    expect("ann", "qsub -l nodes=3:ppn=2", 0, "have room for 2\n2.hpc\n");
}

static void time_on_hold_is_kept_apart(void)
{
    expect("ann", "qsub -h", 0, "1.hpc");
    world.draft->moment.now_s += 100;
    expect("ann", "sethold 1", 1, "needs ADMIN2");
    expect("bob", "qrls 1", 159, "Unauthorized Request");
    expect("root", "qhold -h s 1", 0, "");
    expect("ann", "releasehold 1", 1, "needs ADMIN2");
    expect("ann", "qrls 1", 0, "still held: system");
    world.draft->moment.now_s += 50;
    expect("root", "releasehold -a 1", 0, "job '1' released");
    g_assert_cmpuint(status_of(1)->holds, ==, 0);
    g_assert_cmpint(status_of(1)->held_s, ==, 150);
    g_assert_cmpint(status_of(1)->held_since_s, ==, 0);
}

static void release_ends_a_deferral_and_a_hold_drops_the_booking(void)
{
    expect("ann", "qsub", 0, "1.hpc");
    Waka__Booking booking = WAKA__BOOKING__INIT;
    Waka__JobStatus status = *status_of(1);
    status.deferred_until_s = START_S + 3600;
    status.booking = &booking;
    draft_put(world.draft, KEY(JOB_STATUS, 1, ""), &status);
    expect("ann", "waka release 1", 0, "");
    g_assert_cmpint(status_of(1)->deferred_until_s, ==, 0);
    expect("ann", "waka hold 1.hpc", 0, "");
    g_assert_null(status_of(1)->booking);
}

static void cancelling_is_final(void)
{
    expect("ann", "qsub", 0, "1.hpc");
    expect("ann", "qsub", 0, "2.hpc");
    Waka__Stop preempted = WAKA__STOP__INIT;
    preempted.cause = WAKA__STOP__CAUSE__CAUSE_PREEMPTED;
    preempted.requeue = true;
    start_job(2, &preempted);

    expect("bob", "qdel all", 0, "");
    expect("bob", "qdel 1", 159, "Unauthorized Request");
    expect("ann", "qdel 9 1 2", 153, "Unknown Job Id");
    g_assert_cmpint(job_phase(status_of(1)), ==, PHASE_COMPLETED);
    g_assert_cmpint(job_phase(status_of(2)), ==, PHASE_EXITING);
    g_assert_false(status_of(2)->stop->requeue);
    expect("ann", "qdel 1", 170, "Request invalid for state of job");
    expect("ann", "waka wait 1", 1, "status 271: cancelled by ann");
}

static void a_script_is_private(void)
{
    expect("ann", "qsub -o /private/out", 0, "1.hpc");
    expect("ann", "waka script 1", 0, "echo secret\n");
    expect("root", "waka script 1", 0, "echo secret\n");
    expect("bob", "waka script 1", 1, "needs ADMIN3");
    expect("ann", "waka jobs --json", 0, "/private/out");
    expect("bob", "waka jobs --json", 0, "\"launch\": null");
}

static void expire_at(int64_t now_s)
{
    world.draft->moment.now_s = now_s;
    job_timer.run(world.draft);
}

static void a_blob_goes_with_its_last_job(void)
{
    expect("ann", "qsub", 0, "1.hpc");
    expect("bob", "qsub", 0, "2.hpc");
    g_autofree char *digest = g_strdup(model_job(world.model, 1)->spec->script_digest);
    expect("ann", "qdel 1", 0, "");
    expire_at(START_S + 3599);
    g_assert_nonnull(model_job(world.model, 1));
    expire_at(START_S + 3600);
    expect("ann", "qstat 1", 153, "Unknown Job Id");
    expect("bob", "waka script 2", 0, "echo secret\n");

    expect("bob", "qdel 2", 0, "");
    expire_at(START_S + 7200);
    g_assert_null(draft_read_bytes(world.draft, KEY(BLOB, 0, digest)));
    expect("ann", "qsub", 0, "3.hpc");
}

static void a_long_listing_comes_in_pages(void)
{
    g_autofree char *padding = g_strnfill(100000, 'x');
    g_autofree char *line = g_strconcat("qsub -F ", padding, NULL);
    g_autoptr(GString) ids = g_string_new(NULL);
    for (int id = 1; id <= 25; id++) {
        expect("ann", line, 0, ".hpc");
        g_string_append_printf(ids, "%d.hpc\n", id);
    }
    world.calls = 0;
    expect("ann", "qselect", 0, "");
    g_assert_cmpstr(world.printed, ==, ids->str);
    g_assert_cmpuint(world.calls, ==, 3);
}

static void qstat_has_torques_layouts(void)
{
    expect("ann", "qstat", 0, "");
    g_assert_cmpstr(world.printed, ==, "");
    expect("ann", "qsub -N 'é<a>' -l nodes=1:ppn=4,mem=2gb,walltime=1:00:00", 0, "1.hpc");
    expect("bob", "qsub -h -N a-name-that-is-far-too-long", 0, "2.hpc");
    start_job(1, NULL);
    world.draft->moment.now_s += 61;

    expect("ann", "qstat", 0,
           "1.hpc                     é<a>             ann                    0 R batch\n"
           "2.hpc                     ...-far-too-long bob                    0 H batch\n");
    expect("ann", "qstat -rn", 0,
           "-\n1.hpc                   ann         batch    é<a>                 --     1      4"
           "       2gb  01:00:00 R  00:01:01\n   n1.example.org/0-3\n");
    expect("ann", "qstat -f1 batch", 0, "    ctime = Fri Jan 15 08:00:00 2027\n");
    expect("ann", "qstat -f -x 1", 0, "<Job_Name>é&lt;a&gt;</Job_Name>");
    expect("ann", "qstat -x 1", 0,
           "<Resource_List><nodes>1:ppn=4</nodes><mem>2gb</mem><nodect>1</nodect>"
           "<walltime>01:00:00</walltime></Resource_List>");
    expect(
        "ann", "qstat -Q", 0,
        "batch                0      2   yes   yes     0     1     1     0     0     0 E     0\n");
    expect("ann", "qstat -B", 0, "hpc                  0     2     0     1     1");
    expect("ann", "qstat -q", 0, "  1   1 --   E R\n");
    expect("ann", "qstat nosuch", 172, "Unknown queue");
    expect("ann", "qselect -u ann,bob -s EHRT", 0, "1.hpc\n2.hpc\n");
    expect("ann", "qselect -u bob", 0, "");
    g_assert_cmpstr(world.printed, ==, "2.hpc\n");
}

static void ranges_agree_with_bits(void)
{
    g_autoptr(Arena) arena = arena_new();
    const Waka__Ranges *set = NULL;
    uint64_t bits = 0;
    for (int round = 0; round < 2000; round++) {
        uint32_t first = g_test_rand_int_range(0, 60), last = g_test_rand_int_range(first, 60);
        uint64_t mask = (UINT64_C(2) << last) - (UINT64_C(1) << first);
        const Waka__Ranges *range = ranges_of(arena, first, last);
        set = (round % 2 ? ranges_without : ranges_union)(arena, set, range);
        bits = round % 2 ? bits & ~mask : bits | mask;
        g_assert_true(ranges_are_valid(set, 59));
        g_assert_cmpint(ranges_count(set), ==, __builtin_popcountll(bits));
        g_assert_cmpint(ranges_count(ranges_common(arena, set, ranges_of(arena, 10, 19))), ==,
                        __builtin_popcountll(bits >> 10 & 1023));
        for (uint32_t number = 0; number < 62; number++)
            g_assert_cmpint(ranges_have(set, number), ==, bits >> number & 1);
    }
}

static void an_array_is_small_however_large(void)
{
    expect("ann", "qsub -t 0-16777215", 0, "1[].hpc\n");
    g_assert_cmpint(g_tree_nnodes(world.model->jobs), ==, 1 + ARRAY_QUEUED_MAX);
    g_assert_cmpuint(waka__job_status__get_packed_size(status_of(1)), <, 64);
    expect("ann", "qhold 1[]", 0, "");
    g_assert_cmpint(g_tree_nnodes(world.model->jobs), ==, 1);
    expect("ann", "qrls -t 16777215 1[]", 0, "");
    expect("ann", "qstat 1.16777215", 0, "STDIN-16777215");
    expect("ann", "qdel 1.5-9", 2, "is not a job id");
    g_assert_cmpint(g_tree_nnodes(world.model->queued), ==, 1);
}

static void what_does_not_fit_in_an_entry_is_settled_in_the_next(void)
{
    expect("ann", "qsub -h", 0, "1.hpc");
    expect("ann", "qsub -W depend=afterany:1 -t 1-3", 0, "2[].hpc");
    expect("ann", "qsub -W depend=afterok:1", 0, "3.hpc");
    world.draft->size_bytes += 1 << 20;
    expect("ann", "qdel 1", 0, "");
    expect("ann", "qsub -t 1-2", 0, "4[].hpc");
    g_assert_cmpint(g_tree_nnodes(world.model->queued), ==, 1);
    g_assert_cmpint(timers_due_s(world.model, world.draft->moment), <=, START_S);

    world.draft->size_bytes -= 1 << 20;
    timers_run(world.draft);
    expect("ann", "qselect -s Q", 0, "2[1].hpc\n2[2].hpc\n2[3].hpc\n4[1].hpc\n4[2].hpc\n");
    g_assert_cmpint(g_tree_nnodes(world.model->queued), ==, 5);
    g_assert_true(job_has_ended(status_of(3)));
    g_assert_null(model_next(world.model, &KEY(DEPENDENT, 0, "")));
    g_assert_null(model_next(world.model, &KEY(ALARM, 0, "")));
}

#define ADD(test) g_test_add_data_func("/jobs/" #test, test, play)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(the_leader_says_whose_a_job_is);
    ADD(malformed_submissions_leave_nothing);
    ADD(requests_are_held_up_to_the_cluster);
    ADD(time_on_hold_is_kept_apart);
    ADD(release_ends_a_deferral_and_a_hold_drops_the_booking);
    ADD(cancelling_is_final);
    ADD(a_script_is_private);
    ADD(a_blob_goes_with_its_last_job);
    ADD(a_long_listing_comes_in_pages);
    ADD(ranges_agree_with_bits);
    ADD(an_array_is_small_however_large);
    ADD(what_does_not_fit_in_an_entry_is_settled_in_the_next);
    ADD(qstat_has_torques_layouts);
    return g_test_run();
}
