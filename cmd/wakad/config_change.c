#include "cmd/wakad/config_change.h"

#include "cmd/wakad/serial_queue.h"
#include "cmd/wakad/term.h"
#include "proto/base/idioms.h"
#include "sched/rules/config/account_edits.h"
#include "sched/rules/config/proposal.h"

static void parse(uv_work_t *work)
{
    config_proposal_parse(((struct pending_request *)work->data)->prepared);
}

static void on_parsed(uv_work_t *work, int status)
{
    struct pending_request *pending = work->data;
    g_free(work);
    term_evaluate(pending->replica, pending);
}

void config_change_start(void *data, struct pending_request *pending)
{
    struct replica *replica = data;
    pending->prepared = config_proposal_new(replica->state->model, pending->request->config);
    pending->free_prepared = (GDestroyNotify)config_proposal_free;
    uv_queue_work(replica->loop, new_struct(uv_work_t, .data = pending), parse, on_parsed);
}

/* Anybody else's request is about to be refused, and must cost nothing. */
void config_change_prepare(struct replica *replica, struct pending_request *pending)
{
    const struct model *model = replica->state->model;
    const Waka__ConfigRequest *request = pending->request->config;
    if (request->verb_case == VERB_CASE(CONFIG, EDIT_ACCOUNT)
            ? account_edit_is_plausible(model, pending->caller, request->edit_account)
            : level_of_caller(model, pending->caller) == LEVEL_ADMIN1)
        serial_queue_add(replica->config_changes, "", pending);
    else
        term_evaluate(replica, pending);
}
