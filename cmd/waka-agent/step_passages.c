#include "cmd/waka-agent/step_passages.h"

#include <unistd.h>

#include "cmd/waka-agent/run_records.h"
#include "proto/base/envelope.h"
#include "proto/link/stream_proxy.h"

static const Waka__Reach *reach_for_steps(const Waka__Request *request)
{
    bool is_reach =
        request->noun_case == NOUN(NODE) && request->node->verb_case == VERB_CASE(NODE, REACH);
    const Waka__Reach *reach = is_reach ? request->node->reach : NULL;
    return reach && reach->purpose == REACH(STEPS) && !reach->needs_leader ? reach : NULL;
}

static size_t find_share(const Waka__HeldRun *run, const char *node)
{
    size_t share = 0;
    while (share < run->n_shares && *node && !g_str_equal(run->shares[share]->node, node))
        share++;
    return share;
}

static void hand_over(const struct step_passages *passages, struct link *link,
                      const Waka__Reply *reply)
{
    int fd = link_hand_over(link, reply);
    if (fd < 0)
        return;
    g_autoptr(GError) error = NULL;
    if (supervisors_pass_stream(passages->supervisors, reply->node->reach, false, fd, &error))
        close(fd);
    else
        stream_turn_down(fd, true, error->message);
}

bool step_passages_grant(const struct step_passages *passages, struct link *link,
                         const Waka__Request *request)
{
    const Waka__Reach *reach = reach_for_steps(request);
    uint32_t attempt = reach ? supervisors_attempt(passages->supervisors, reach->job) : 0;
    scoped_message const Waka__HeldRun *run =
        attempt ? inventory_read(passages->spool, (struct run_id){reach->job, attempt}) : NULL;
    if (!run || !run->spec || !g_str_equal(run->spec->user, link_user(link)->user))
        return false;
    size_t share = find_share(run, reach->node);
    bool is_here =
        share < run->n_shares &&
        g_str_equal(run->shares[share]->node, credentials_identity(passages->credentials)->name);
    if (!is_here && (share >= MIN(run->n_shares, run->n_addresses) || !*run->addresses[share]))
        return false;

    Waka__Passage passage = WAKA__PASSAGE__INIT;
    passage.job = run->job;
    passage.attempt = run->attempt;
    passage.node = run->shares[share]->node;
    passage.address = is_here ? "" : run->addresses[share];
    passage.purpose = REACH(STEPS);
    declare_reply(reply, node, reach, &passage);
    reply.tag = request->tag;
    if (is_here)
        hand_over(passages, link, &reply);
    else
        stream_proxy_reply(link, &reply, passages->credentials);
    return true;
}
