/* Runs a call that may block, such as a look-up in DNS or LDAP, away from the loop. It keeps off
 * libuv's own pool too, where it would hold up the writing of the Raft log. */
#pragma once

#include <glib.h>
#include <uv.h>

struct blocking_call;

struct blocking_call_kind {
    /* On another thread. */
    void *(*run)(const void *question, GError **error);
    /* On the loop, after which the blocking call is gone. Takes the answer, which is NULL on
     * failure. */
    void (*done)(void *answer, const GError *error, void *data);
    GDestroyNotify free_answer;
};

/* Takes `question`, which g_free() must be able to free. */
struct blocking_call *blocking_call_start(uv_loop_t *loop, const struct blocking_call_kind *kind,
                                          void *question, void *data);

/* `done` is not called, and the loop does not wait for the thread. */
void blocking_call_cancel(struct blocking_call *blocking_call);
