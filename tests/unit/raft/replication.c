/* Replication on a real loop and disk, with every member in this process. */
#include <sys/socket.h>

#include "raft/replication.h"
#include "tests/unit/raft/test_fsm.h"
#include "tests/unit/scratch.h"

static const struct replication_member first_members[] = {{1, "one"}, {2, "two"}, {3, "three"}};

static const char *scratch;
static uv_loop_t loop;
static size_t member_count;
static struct member {
    struct test_fsm test_fsm;
    uint64_t id;
    struct replication *replication;
} members[G_N_ELEMENTS(first_members)];

/* A dial that `connect_nowhere` has left unanswered. */
static struct replication_dial *held_dial;

#define run_until(condition)                                                                       \
    for (uint64_t deadline = uv_now(&loop) + 60000; !(condition); uv_run(&loop, UV_RUN_ONCE))      \
    g_assert_cmpuint(uv_now(&loop), <, deadline)

static void connect_pair(void *data, struct replication_dial *dial, uint64_t id,
                         const char *address)
{
    g_assert_cmpstr(address, ==, first_members[id - 1].address);
    int ends[2] = {-1, -1};
    if (members[id - 1].replication) {
        g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
        replication_accept(members[id - 1].replication, ((struct member *)data)->id, "", ends[1]);
    }
    replication_connected(dial, ends[0]);
}

static void connect_nowhere(void *data, struct replication_dial *dial, uint64_t id,
                            const char *address)
{
    held_dial = dial;
}

static struct member *start_with(unsigned i, typeof(connect_pair) *connect)
{
    struct member *member = &members[i];
    *member = (struct member){.id = first_members[i].id};
    g_autofree char *directory = g_build_filename(scratch, first_members[i].address, NULL);
    struct replication_options options = {
        .loop = &loop,
        .directory = directory,
        .id = member->id,
        .address = first_members[i].address,
        .members = first_members,
        .member_count = member_count,
        .machine = test_fsm_machine(&member->test_fsm),
        .connect = connect,
    };
    g_autoptr(GError) error = NULL;
    member->replication = replication_open(&options, &error);
    g_assert_no_error(error);
    return member;
}

static struct member *start(unsigned i)
{
    return start_with(i, connect_pair);
}

static void on_closed(void *data)
{
    ((struct member *)data)->replication = NULL;
}

static void stop(struct member *member)
{
    if (member->replication)
        replication_close(member->replication, on_closed);
    run_until(!member->replication);
}

static struct member *leader(void)
{
    for (unsigned i = 0; i < member_count; i++)
        if (members[i].replication && members[i].test_fsm.status.leading)
            return &members[i];
    return NULL;
}

static void commit(char letter, size_t size)
{
    g_autofree char *command = g_strnfill(size, letter);
    struct receipt receipt = {0};
    run_until(leader());
    replication_propose(leader()->replication, command, size, fill_receipt, &receipt);
    run_until(receipt.answers);
    g_assert_cmpint(receipt.result, ==, REPLICATION_OK);
}

static void tear_down(void *unused)
{
    for (unsigned i = 0; i < member_count; i++)
        stop(&members[i]);
    uv_run(&loop, UV_RUN_DEFAULT);
    g_assert_cmpint(uv_loop_close(&loop), ==, 0);
}

/* A fixture's own tear-down would come after the scratch directory's removal. */
static void set_up(void *unused, const void *count)
{
    scratch = scratch_directory();
    member_count = GPOINTER_TO_SIZE(count);
    g_assert_cmpint(uv_loop_init(&loop), ==, 0);
    g_test_queue_destroy(tear_down, NULL);
}

static void a_lone_member_leads_and_remembers(void *unused, const void *count)
{
    struct member *member = start(0);
    commit('a', 1);
    commit('b', 100);
    stop(member);
    start(0);
    run_until(leader());
    g_assert_cmpstr(member->test_fsm.text, ==, "ab");
}

static void closing_answers_every_request(void *unused, const void *count)
{
    struct member *member = start(0);
    run_until(leader());
    struct receipt receipts[2] = {0};
    replication_propose(member->replication, "a", 1, fill_receipt, &receipts[0]);
    replication_propose(member->replication, "b", 1, fill_receipt, &receipts[1]);
    uv_run(&loop, UV_RUN_NOWAIT);
    stop(member);
    g_assert_true(receipts[0].answers && receipts[1].answers);
    g_assert_cmpint(receipts[0].result, !=, REPLICATION_REFUSED);
    g_assert_cmpint(receipts[1].result, ==, REPLICATION_REFUSED);
}

static void a_dial_may_be_answered_after_closing(void *unused, const void *count)
{
    struct member *member = start_with(0, connect_nowhere);
    run_until(held_dial);
    stop(member);
    int ends[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    replication_connected(held_dial, ends[0]);
    g_assert_cmpint(recv(ends[1], &(char){0}, 1, MSG_DONTWAIT), ==, 0);
    close(ends[1]);
}

static void the_others_go_on_without_the_leader(void *unused, const void *count)
{
    for (unsigned i = 0; i < member_count; i++)
        start(i);
    commit('a', 1);
    struct member *old = leader();
    stop(old);
    commit('b', 1);
    start(old - members);
    run_until(g_str_equal(old->test_fsm.text, "ab"));
    g_autoptr(GArray) listed = replication_members(leader()->replication);
    g_assert_cmpuint(listed->len, ==, member_count);
    g_assert_cmpstr(g_array_index(listed, struct replication_member, 2).address, ==, "three");
}

static void a_late_member_catches_up_by_snapshot(void *unused, const void *count)
{
    start(0);
    start(1);
    for (int letter = 'a'; letter <= 'z'; letter++)
        commit(letter, (3 << 19) + letter);
    struct member *late = start(2);
    run_until(g_str_equal(late->test_fsm.text, "abcdefghijklmnopqrstuvwxyz"));
    g_assert_cmpuint(late->test_fsm.restores, >, 0);

    stop(late);
    start(2);
    g_assert_cmpuint(late->test_fsm.restores, ==, 1);
    run_until(g_str_equal(late->test_fsm.text, "abcdefghijklmnopqrstuvwxyz"));
}

#define ADD(test, count)                                                                           \
    g_test_add_vtable("/replication/" #test, 0, GSIZE_TO_POINTER(count), set_up, test, NULL)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(a_lone_member_leads_and_remembers, 1);
    ADD(closing_answers_every_request, 1);
    ADD(a_dial_may_be_answered_after_closing, 2);
    ADD(the_others_go_on_without_the_leader, 3);
    ADD(a_late_member_catches_up_by_snapshot, 3);
    return g_test_run();
}
