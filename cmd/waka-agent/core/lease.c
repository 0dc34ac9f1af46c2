#include "cmd/waka-agent/core/lease.h"

#include "proto/base/idioms.h"
#include "proto/base/lease_periods.h"

enum {
    /* Witnesses are asked this often in the length of one lease. */
    ASKS_PER_LEASE = 10
};

struct lease {
    const struct agent_io *io;
    struct run_table *runs;
    const Waka__LeaseTerms *terms; /* Or NULL: runs do not freeze. */
    const Waka__LeaderTime *received;

    int64_t ask_at_ms;
    int64_t *agreed_ms; /* For each witness: when it was last asked and agreed; 0 if never. */

    int64_t leader_overdue_ms; /* From then on this agent sees no leader. */
    int64_t testified_ms;      /* Or when it started, as the last agent may have. */
};

static int64_t length_ms(const struct lease *lease)
{
    return lease_length_ms(lease->terms->lost_ms);
}

static bool are_usable(const Waka__LeaseTerms *terms)
{
    return terms && terms->lost_ms > 0 && terms->n_addresses == terms->n_witnesses;
}

static void set_terms(struct lease *lease, const Waka__LeaseTerms *terms)
{
    message_unref(lease->terms);
    g_free(lease->agreed_ms);
    lease->terms = terms ? message_copy(terms) : NULL;
    lease->agreed_ms = terms ? g_new0(int64_t, terms->n_witnesses) : NULL;
}

struct lease *lease_new(const struct agent_io *io, struct run_table *runs,
                        const Waka__LeaseTerms *terms)
{
    struct lease *lease = new_struct(struct lease, io, runs, .testified_ms = io_now_ms(io));
    set_terms(lease, are_usable(terms) ? terms : NULL);
    /* An agent that has only been restarted finds its leader at once. */
    if (lease->terms)
        lease->leader_overdue_ms = lease->testified_ms + length_ms(lease) / ASKS_PER_LEASE;
    return lease;
}

void lease_free(struct lease *lease)
{
    set_terms(lease, NULL);
    message_unref(lease->received);
    g_free(lease);
}

Waka__Heartbeat lease_heartbeat(const struct lease *lease)
{
    Waka__Heartbeat heartbeat = WAKA__HEARTBEAT__INIT;
    heartbeat.freezes_runs = lease->io->ask_witness != NULL;
    heartbeat.terms_id = lease->terms ? lease->terms->id : 0;
    heartbeat.after = (Waka__LeaderTime *)lease->received;
    heartbeat.quiet_ms = io_now_ms(lease->io) - lease->testified_ms;
    return heartbeat;
}

/* Terms are confirmed only once they are on disk. The leader allows for the old ones until then, so
 * an agent that has none cannot do without the new. */
static bool take_terms(struct lease *lease, const Waka__LeaseTerms *terms)
{
    if (!are_usable(terms) || (lease->terms && message_equal(terms, lease->terms)))
        return false;
    bool is_taken = lease->io->keep_terms(lease->io->data, terms) || !lease->terms;
    if (is_taken)
        set_terms(lease, terms);
    return is_taken;
}

void lease_renew(struct lease *lease, const Waka__Lease *granted, int64_t sent_ms)
{
    message_unref(lease->received);
    lease->received = granted->received ? message_copy(granted->received) : NULL;
    bool is_new = take_terms(lease, granted->terms);
    if (!granted->terms)
        set_terms(lease, NULL);
    if (!lease->terms) {
        runs_set_lease(lease->runs, CONTROL_LEASE, NEVER_MS, 0);
        return;
    }
    int64_t length = length_ms(lease);
    runs_set_lease(lease->runs, CONTROL_LEASE, sent_ms + length, is_new ? 0 : length / 16);
    lease->ask_at_ms = sent_ms + length / 2;
    lease->leader_overdue_ms =
        sent_ms + (int64_t)MIN(granted->renew_ms, INT32_MAX) + length / ASKS_PER_LEASE;
}

static void extend_from(struct lease *lease, int64_t asked_ms)
{
    runs_set_lease(lease->runs, CONTROL_EXTEND,
                   asked_ms + lease_extension_ms(lease->terms->lost_ms), 0);
}

int64_t lease_step(struct lease *lease)
{
    const Waka__LeaseTerms *terms = lease->terms;
    int64_t now_ms = io_now_ms(lease->io);
    if (!terms || !runs_have_lease(lease->runs))
        return NEVER_MS;
    if (now_ms < lease->ask_at_ms)
        return lease->ask_at_ms;
    Waka__WitnessQuery query = WAKA__WITNESS_QUERY__INIT;
    query.asked_ms = now_ms;
    for (size_t i = 0; i < terms->n_witnesses; i++)
        lease->io->ask_witness(lease->io->data, terms->witnesses[i], terms->addresses[i], &query);
    /* The leader can hear no majority of none, so it gives up nothing. */
    if (!terms->n_witnesses)
        extend_from(lease, now_ms);
    return lease->ask_at_ms = now_ms + length_ms(lease) / ASKS_PER_LEASE;
}

/* The latest time since which a majority have agreed, or 0. */
static int64_t majority_agreed_ms(const struct lease *lease)
{
    size_t count = lease->terms->n_witnesses;
    int64_t latest_ms = 0;
    for (size_t i = 0; i < count; i++) {
        size_t since = 0;
        for (size_t j = 0; j < count; j++)
            since += lease->agreed_ms[j] >= lease->agreed_ms[i];
        if (since > count / 2)
            latest_ms = MAX(latest_ms, lease->agreed_ms[i]);
    }
    return latest_ms;
}

void lease_hear_witness(struct lease *lease, const char *name, const Waka__WitnessQuery *answer)
{
    if (!lease->terms || !answer->agrees || answer->asked_ms > io_now_ms(lease->io))
        return;
    for (size_t i = 0; i < lease->terms->n_witnesses; i++)
        if (g_str_equal(lease->terms->witnesses[i], name))
            lease->agreed_ms[i] = MAX(lease->agreed_ms[i], answer->asked_ms);
    int64_t agreed_ms = majority_agreed_ms(lease);
    if (agreed_ms)
        extend_from(lease, agreed_ms);
}

bool lease_testify(struct lease *lease)
{
    int64_t now_ms = io_now_ms(lease->io);
    if (now_ms < lease->leader_overdue_ms)
        return false;
    lease->testified_ms = now_ms;
    return true;
}
