/* Consensus on libraft's fixture, whose network and clock are simulated. */
#include <raft/fixture.h>

#include "raft/consensus.h"
#include "raft/election.h"
#include "raft/entry_codec.h"
#include "raft/workarounds.h"
#include "tests/unit/raft/test_fsm.h"

#define COUNT 3

static struct raft_fixture fixture;
static struct member {
    struct test_fsm test_fsm;
    struct raft *raft;
    struct apply *apply;
    struct consensus *consensus;
    /* Leaves libraft to itself, without a barrier for the term. */
    bool bare;
} members[COUNT];

static void ignore_trace(struct raft_tracer *tracer, int type, const void *info)
{
}

static void step(void)
{
    raft_fixture_step(&fixture);
    for (unsigned i = 0; i < COUNT; i++)
        if (!members[i].bare && raft_fixture_alive(&fixture, i))
            consensus_step(members[i].consensus);
}

#define step_until(condition)                                                                      \
    for (raft_time deadline = raft_fixture_time(&fixture) + 30000; !(condition); step())           \
    g_assert_cmpuint(raft_fixture_time(&fixture), <, deadline)

static void step_for(unsigned duration_ms)
{
    raft_time end = raft_fixture_time(&fixture) + duration_ms;
    step_until(raft_fixture_time(&fixture) >= end);
}

/* Member 0 leads. */
static void set_up(void *unused, const void *data)
{
    static struct raft_tracer silent = {.version = 2, .emit = ignore_trace};
    g_assert_cmpint(raft_fixture_init(&fixture), ==, 0);
    for (unsigned i = 0; i < COUNT; i++) {
        struct member *member = &members[i];
        *member = (struct member){0};
        struct replication_machine machine = test_fsm_machine(&member->test_fsm);
        member->apply = apply_new(&machine, 0);
        g_assert_cmpint(raft_fixture_grow(&fixture, apply_fsm(member->apply)), ==, 0);
        member->raft = raft_fixture_get(&fixture, i);
        member->raft->tracer = &silent;
        member->consensus = consensus_new(member->raft, member->apply, &machine, NULL, NULL);
        raft_fixture_set_network_latency(&fixture, i, 1);
        raft_fixture_set_disk_latency(&fixture, i, 1);
    }
    struct raft_configuration configuration;
    g_assert_cmpint(raft_fixture_configuration(&fixture, COUNT, &configuration), ==, 0);
    g_assert_cmpint(raft_fixture_bootstrap(&fixture, &configuration), ==, 0);
    raft_configuration_close(&configuration);
    g_assert_cmpint(raft_fixture_start(&fixture), ==, 0);
    for (unsigned i = 0; i < COUNT; i++)
        election_hasten(members[i].raft);
    step_until(members[0].test_fsm.status.leading);
    step_for(ELECTION_HEARTBEAT_MS);
}

static void tear_down(void *unused, const void *data)
{
    raft_fixture_close(&fixture);
    for (unsigned i = 0; i < COUNT; i++) {
        consensus_free(members[i].consensus);
        apply_free(members[i].apply);
    }
}

static void cut(unsigned a, unsigned b)
{
    raft_fixture_saturate(&fixture, a, b);
    raft_fixture_saturate(&fixture, b, a);
}

static void join(unsigned a, unsigned b)
{
    raft_fixture_desaturate(&fixture, a, b);
    raft_fixture_desaturate(&fixture, b, a);
}

static enum replication_result commit(unsigned i, char letter, size_t size)
{
    g_autofree char *command = g_strnfill(size, letter);
    struct receipt receipt = {0};
    consensus_propose(members[i].consensus, command, size, fill_receipt, &receipt);
    step_until(receipt.answers);
    return receipt.result;
}

static bool holds(unsigned i, const char *text)
{
    return g_str_equal(members[i].test_fsm.text, text);
}

static void commands_commit_in_order(void *unused, const void *data)
{
    struct receipt receipts[3] = {0};
    consensus_propose(members[0].consensus, "a", 1, fill_receipt, &receipts[0]);
    consensus_barrier(members[0].consensus, fill_receipt, &receipts[1]);
    consensus_propose(members[0].consensus, "b23456789", 9, fill_receipt, &receipts[2]);
    step_until(receipts[2].answers);
    for (unsigned i = 0; i < G_N_ELEMENTS(receipts); i++) {
        g_assert_cmpint(receipts[i].result, ==, REPLICATION_OK);
        g_assert_cmpuint(receipts[i].index, ==, receipts[0].index + i);
    }
    g_assert_cmpuint(members[0].test_fsm.applied_index, ==, receipts[2].index);
    step_until(holds(1, "ab") && holds(2, "ab"));
}

static void followers_need_no_heartbeat_to_apply(void *unused, const void *data)
{
    g_assert_cmpint(commit(0, 'a', 1), ==, REPLICATION_OK);
    raft_time committed = raft_fixture_time(&fixture);
    step_until(holds(1, "a") && holds(2, "a"));
    g_assert_cmpuint(raft_fixture_time(&fixture) - committed, <, ELECTION_HEARTBEAT_MS / 10);
}

static void a_follower_refuses(void *unused, const void *data)
{
    g_assert_cmpuint(members[1].test_fsm.status.leader_id, ==, 1);
    g_assert_cmpint(commit(1, 'a', 1), ==, REPLICATION_REFUSED);
}

static void a_leader_that_is_cut_off_cannot_tell(void *unused, const void *data)
{
    cut(0, 1);
    cut(0, 2);
    struct receipt first = {0}, second = {0};
    consensus_propose(members[0].consensus, "a", 1, fill_receipt, &first);
    consensus_propose(members[0].consensus, "b", 1, fill_receipt, &second);
    step_until(!members[0].test_fsm.status.leading);
    g_assert_true(first.answers && second.answers);
    g_assert_cmpint(first.result, ==, REPLICATION_UNKNOWN);
    g_assert_cmpint(second.result, ==, REPLICATION_REFUSED);
}

static void a_closed_connection_brings_an_early_election(void *unused, const void *data)
{
    cut(0, 1);
    g_assert_cmpint(commit(0, 'a', 1), ==, REPLICATION_OK);
    raft_fixture_kill(&fixture, 0);
    step_for(5);
    raft_time died = raft_fixture_time(&fixture);
    consensus_peer_lost(members[1].consensus, 1);
    consensus_peer_lost(members[2].consensus, 1);
    /* The first in turn lacks the last entry, so it falls to the second. */
    step_until(members[2].test_fsm.status.leading);
    g_assert_cmpuint(raft_fixture_time(&fixture) - died, <, ELECTION_TIMEOUT_MS / 4);
    g_assert_true(holds(2, "a"));
}

static void a_false_alarm_deposes_nobody(void *unused, const void *data)
{
    uint64_t term = members[0].test_fsm.status.term;
    consensus_peer_lost(members[1].consensus, 1);
    step_for(3 * ELECTION_TIMEOUT_MS);
    g_assert_true(members[0].test_fsm.status.leading);
    g_assert_cmpuint(members[1].test_fsm.status.term, ==, term);
    g_assert_cmpuint(members[1].test_fsm.status.leader_id, ==, 1);
}

/* libraft goes wrong by chance, and always while its pointer to the leader's address is null. */
static void a_late_answer_to_a_false_alarm_deposes_nobody(void *unused, const void *data)
{
    struct raft *asker = members[1].raft;
    raft_term term = raft_current_term(asker);
    raft_fixture_set_network_latency(&fixture, 2, 3 * ELECTION_HEARTBEAT_MS);
    step_for(ELECTION_TICK_MS);
    election_hasten(asker);
    step_until(raft_state(asker) == RAFT_CANDIDATE);
    for (int i = 0; i < 500; i++) {
        step();
        if (raft_state(asker) == RAFT_FOLLOWER)
            g_clear_pointer(&asker->follower_state.current_leader.address, raft_free);
    }
    g_assert_cmpuint(raft_current_term(asker), ==, term);
}

static void a_longer_log_wins_against_a_later_term(void *unused, const void *data)
{
    cut(0, 2);
    cut(1, 2);
    g_assert_cmpint(commit(0, 'a', 1), ==, REPLICATION_OK);
    raft_fixture_kill(&fixture, 0);
    step_for(3 * ELECTION_TIMEOUT_MS);
    members[2].raft->current_term += 3;
    join(1, 2);
    step_until(members[1].test_fsm.status.leading && holds(2, "a"));
}

static enum replication_result transfer(unsigned from, uint64_t id)
{
    struct receipt receipt = {0};
    consensus_transfer(members[from].consensus, id, fill_receipt, &receipt);
    step_until(receipt.answers);
    return receipt.result;
}

static void the_lead_goes_only_to_a_member_that_answers(void *unused, const void *data)
{
    cut(0, 1);
    g_assert_cmpint(commit(0, 'a', 1), ==, REPLICATION_OK);
    g_assert_cmpint(transfer(0, 9), ==, REPLICATION_REFUSED);
    g_assert_cmpint(transfer(0, 2), ==, REPLICATION_REFUSED);
    g_assert_cmpint(commit(0, 'b', 1), ==, REPLICATION_OK);
    g_assert_cmpint(transfer(0, 0), ==, REPLICATION_OK);
    step_until(members[2].test_fsm.status.leading);
    g_assert_true(holds(2, "ab"));
}

static void append_directly(unsigned i, struct raft_apply *request, const char *command)
{
    struct raft_buffer buffer = entry_codec_seal(command, 1);
    g_assert_cmpint(raft_apply(members[i].raft, request, &buffer, 1, NULL), ==, 0);
}

/* libraft 0.15 answered a heartbeat with the end of its own log, even a tail left from an old term,
 * and the leader counted that as a copy of its own entries. */
static void a_stale_tail_is_not_a_copy(void *unused, const void *data)
{
    static struct raft_apply requests[4];
    const unsigned a = 0;
    members[1].bare = members[2].bare = true;
    cut(a, 1);
    cut(a, 2);
    for (unsigned i = 0; i < 3; i++)
        append_directly(a, &requests[i], "s");
    step_until(raft_state(members[1].raft) == RAFT_LEADER ||
               raft_state(members[2].raft) == RAFT_LEADER);
    const unsigned b = raft_state(members[1].raft) == RAFT_LEADER ? 1 : 2, c = 3 - b;

    /* One heartbeat reaches A, and B appends X before the answer comes. */
    cut(b, c);
    join(a, b);
    unsigned heard = raft_fixture_n_recv(&fixture, a, RAFT_APPEND_ENTRIES);
    step_until(raft_fixture_n_recv(&fixture, a, RAFT_APPEND_ENTRIES) > heard);
    raft_fixture_saturate(&fixture, b, a);
    append_directly(b, &requests[3], "X");
    g_assert_cmpuint(raft_last_index(members[a].raft), >, requests[3].index);
    unsigned answers = raft_fixture_n_recv(&fixture, b, RAFT_APPEND_ENTRIES_RESULT);
    step_until(raft_fixture_n_recv(&fixture, b, RAFT_APPEND_ENTRIES_RESULT) > answers);
    step_for(ELECTION_HEARTBEAT_MS);
    g_assert_cmpuint(raft_commit_index(members[b].raft), <, requests[3].index);

    raft_fixture_kill(&fixture, b);
    join(a, c);
    step_until(holds(a, "sss") && holds(c, "sss"));
    g_assert_true(holds(b, ""));
}

static void a_follower_sees_changes_of_members_commit_in_a_batch(void *unused, const void *data)
{
    cut(0, 2);
    for (uint64_t id = 8; id <= 9; id++) {
        struct replication_member member = {id, id == 8 ? "8" : "9", .role = REPLICATION_LISTED};
        commit(0, 'a', 1);
        consensus_assign(members[0].consensus, &member, NULL, NULL);
    }
    commit(0, 'b', 1);
    join(0, 2);
    step_until(holds(2, "aab"));
    g_assert_cmpuint(members[2].raft->configuration_uncommitted_index, ==, 0);
    g_assert_cmpuint(members[2].raft->configuration_committed.n, ==, COUNT + 2);
}

static GBytes *image_of(unsigned i)
{
    void *capture = apply_capture(members[i].apply);
    g_assert_nonnull(capture);
    return test_fsm_machine(NULL).snapshot_finish(capture);
}

/* Fills member `i`'s log until a snapshot is due, and returns its image. */
static GBytes *fill_log(unsigned i)
{
    g_assert_null(apply_capture(members[i].apply));
    for (unsigned n = 0; n < 16; n++)
        g_assert_cmpint(commit(0, 'a', APPLY_LOG_BYTES / 16), ==, REPLICATION_OK);
    step_for(10);
    return image_of(i);
}

static void a_snapshot_includes_what_came_while_it_was_made(void *unused, const void *data)
{
    cut(0, 2);
    GBytes *image = fill_log(0);
    commit(0, 'b', 3);
    commit(0, 'c', 9);
    apply_offer(members[0].apply, image);
    step_until(apply_is_writing(members[0].apply));
    step_until(!apply_is_writing(members[0].apply));
    g_assert_null(apply_capture(members[0].apply));

    step_for(2 * ELECTION_TIMEOUT_MS);
    join(0, 2);
    step_until(members[2].test_fsm.restores > 0);
    g_assert_cmpstr(members[2].test_fsm.text, ==, "aaaaaaaaaaaaaaaabc");
    g_assert_cmpuint(members[2].test_fsm.applied_index, ==, members[0].test_fsm.applied_index);
}

static void a_snapshot_that_arrives_during_our_own_is_sent_again(void *unused, const void *data)
{
    GBytes *own = fill_log(2);
    apply_offer(members[0].apply, image_of(0));
    cut(0, 2);
    step_until(apply_is_writing(members[0].apply));
    step_until(!apply_is_writing(members[0].apply));
    apply_offer(members[0].apply, fill_log(0));
    step_for(2 * ELECTION_TIMEOUT_MS);

    raft_fixture_set_disk_latency(&fixture, 2, ELECTION_TIMEOUT_MS);
    apply_offer(members[2].apply, own);
    step_until(apply_is_writing(members[2].apply));
    join(0, 2);
    step_until(raft_fixture_n_recv(&fixture, 2, RAFT_INSTALL_SNAPSHOT) > 0);
    g_assert_true(apply_is_writing(members[2].apply));
    step_until(holds(2, members[0].test_fsm.text));
    g_assert_cmpuint(raft_fixture_n_recv(&fixture, 2, RAFT_INSTALL_SNAPSHOT), >, 1);
}

/* The leader's first read of its snapshot, which the test answers. */
static struct {
    int (*get)(struct raft_io *, struct raft_io_snapshot_get *, raft_io_snapshot_get_cb);
    struct raft_io_snapshot_get *request;
    raft_io_snapshot_get_cb done;
} held_read;

static int hold_read(struct raft_io *io, struct raft_io_snapshot_get *request,
                     raft_io_snapshot_get_cb done)
{
    if (held_read.request)
        return RAFT_BUSY;
    held_read.request = request;
    held_read.done = done;
    return 0;
}

/* Returns the workarounds' way to the disk, with the leader's read of its snapshot held up. */
static struct raft_io *begin_to_send_snapshot(void)
{
    struct raft_io *disk = &((struct workarounds *)members[0].raft->data)->io;
    held_read = (typeof(held_read)){disk->snapshot_get};
    disk->snapshot_get = hold_read;
    cut(0, 2);
    apply_offer(members[0].apply, fill_log(0));
    step_until(apply_is_writing(members[0].apply));
    step_until(!apply_is_writing(members[0].apply));
    step_for(2 * ELECTION_TIMEOUT_MS);
    join(0, 2);
    step_until(held_read.request);
    return disk;
}

static int expect_next_term(struct raft_io *io, struct raft_io_send *request,
                            const struct raft_message *message, raft_io_send_cb done)
{
    g_assert_cmpuint(message->install_snapshot.last_term, ==, raft_current_term(io->data) + 1);
    held_read.request = NULL;
    return RAFT_NOCONNECTION;
}

static void a_newer_snapshot_is_sent_with_its_own_term(void *unused, const void *data)
{
    begin_to_send_snapshot()->send = expect_next_term;
    struct raft_snapshot *newer = raft_malloc(sizeof *newer);
    *newer = (struct raft_snapshot){.index = raft_last_index(members[0].raft) + 1,
                                    .term = raft_current_term(members[0].raft) + 1,
                                    .bufs = raft_calloc(1, sizeof *newer->bufs),
                                    .n_bufs = 1};
    held_read.done(held_read.request, newer, 0);
    g_assert_null(held_read.request);
}

static void a_snapshot_that_cannot_be_read_is_sent_later(void *unused, const void *data)
{
    struct raft_io *disk = begin_to_send_snapshot();
    disk->snapshot_get = held_read.get;
    held_read.done(held_read.request, NULL, RAFT_IOERR);
    step_until(holds(2, members[0].test_fsm.text));
}

static void an_entry_codec_shows_damage(void)
{
    for (size_t size = 1; size <= 17; size++) {
        struct raft_buffer sealed = entry_codec_seal("seventeen letters", size);
        struct entry_codec opened;
        g_assert_cmpuint(sealed.len % 8, ==, 0);
        g_assert_true(entry_codec_open(sealed.base, sealed.len, &opened));
        g_assert_cmpmem(opened.command, opened.command_size, "seventeen letters", size);
        g_assert_false(entry_codec_open(sealed.base, sealed.len - 1, &opened));
        ((char *)sealed.base)[7 + size] ^= 1;
        g_assert_false(entry_codec_open(sealed.base, sealed.len, &opened));
        raft_free(sealed.base);
    }
}

#define ADD(test) g_test_add_vtable("/consensus/" #test, 0, NULL, set_up, test, tear_down)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/consensus/an_envelope_shows_damage", an_entry_codec_shows_damage);
    ADD(commands_commit_in_order);
    ADD(followers_need_no_heartbeat_to_apply);
    ADD(a_follower_refuses);
    ADD(a_leader_that_is_cut_off_cannot_tell);
    ADD(a_closed_connection_brings_an_early_election);
    ADD(a_false_alarm_deposes_nobody);
    ADD(a_late_answer_to_a_false_alarm_deposes_nobody);
    ADD(a_longer_log_wins_against_a_later_term);
    ADD(the_lead_goes_only_to_a_member_that_answers);
    ADD(a_stale_tail_is_not_a_copy);
    ADD(a_snapshot_includes_what_came_while_it_was_made);
    ADD(a_snapshot_that_arrives_during_our_own_is_sent_again);
    ADD(a_follower_sees_changes_of_members_commit_in_a_batch);
    ADD(a_newer_snapshot_is_sent_with_its_own_term);
    ADD(a_snapshot_that_cannot_be_read_is_sent_later);
    return g_test_run();
}
