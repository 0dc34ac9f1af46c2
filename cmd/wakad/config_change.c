#include "cmd/wakad/config_change.h"

#include "cmd/wakad/serial_queue.h"
#include "cmd/wakad/term.h"
#include "sched/model/levels.h"
#include "sched/rules/config/account_edits.h"
#include "sched/rules/config/proposal.h"

struct proposal_work {
    uv_work_t work;
    struct replica *replica;
    struct pending_request *pending;
};

static void parse(uv_work_t *work)
{
    config_proposal_parse(((struct proposal_work *)work->data)->pending->prepared);
}

static void on_parsed(uv_work_t *work, int status)
{
    g_autofree struct proposal_work *parsing = work->data;
    term_evaluate(parsing->replica, parsing->pending);
}

static void start_parsing(void *data, struct pending_request *pending)
{
    struct replica *replica = data;
    pending->prepared = config_proposal_new(replica->state->model, pending->request->config);
    pending->free_prepared = (GDestroyNotify)config_proposal_free;
    struct proposal_work *parsing = g_new(struct proposal_work, 1);
    *parsing = (struct proposal_work){{.data = parsing}, replica, pending};
    uv_queue_work(replica->loop, &parsing->work, parse, on_parsed);
}

struct serial_queue *config_change_queue_new(struct replica *replica)
{
    return serial_queue_new(replica->loop, start_parsing, replica);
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
