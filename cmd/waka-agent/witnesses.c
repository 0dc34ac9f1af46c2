#include "cmd/waka-agent/witnesses.h"

#include "proto/base/idioms.h"

enum {
    ANSWER_MS = 5000
};

struct witnesses {
    uv_loop_t *loop;
    const struct credentials *credentials;
    witness_callback *answered;
    void *data;
    GQueue asked; /* Of struct asked_witness. */
};

struct asked_witness {
    struct witnesses *witnesses;
    struct link *link;
    char *name;
    int64_t asked_ms;
};

struct witnesses *witnesses_new(uv_loop_t *loop, const struct credentials *credentials,
                                witness_callback *answered, void *data)
{
    return new_struct(struct witnesses, loop, credentials, answered, data);
}

static void on_frame(struct link *link, const Waka__Frame *frame, void *data)
{
    const struct asked_witness *asked = data;
    if (frame->body_case == BODY(WITNESS_QUERY) &&
        frame->witness_query->asked_ms == asked->asked_ms)
        asked->witnesses->answered(asked->witnesses->data, asked->name, frame->witness_query);
    link_close(link);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct asked_witness *asked = data;
    if (reason)
        g_message("cannot reach the witness %s: %s", asked->name, reason->message);
    g_queue_remove(&asked->witnesses->asked, asked);
    g_free(asked->name);
    g_free(asked);
}

void witnesses_ask(struct witnesses *witnesses, const char *name, const char *address,
                   const Waka__WitnessQuery *query)
{
    static const struct link_handler handler = {.frame = on_frame, .closed = on_closed};
    for (GList *each = witnesses->asked.head; each; each = each->next) {
        const struct asked_witness *earlier = each->data;
        if (query->asked_ms - earlier->asked_ms > ANSWER_MS)
            link_close(earlier->link);
        else if (g_str_equal(earlier->name, name))
            return;
    }
    struct asked_witness *asked = new_struct(struct asked_witness, witnesses,
                                             .name = g_strdup(name), .asked_ms = query->asked_ms);
    asked->link = link_connect_node(witnesses->loop, address, witnesses->credentials, asked->name,
                                    &handler, asked);
    g_queue_push_tail(&witnesses->asked, asked);
    link_send_hello(asked->link, HELLO(REQUESTS));
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, witness_query, (Waka__WitnessQuery *)query);
    link_send(asked->link, &frame);
}

void witnesses_close(struct witnesses *witnesses)
{
    for (GList *each = witnesses ? witnesses->asked.head : NULL; each; each = each->next)
        link_close(((struct asked_witness *)each->data)->link);
}

void witnesses_free(struct witnesses *witnesses)
{
    g_free(witnesses);
}
