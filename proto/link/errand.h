/* Runs a call that may block, such as a look-up in DNS or LDAP, away from the loop. It keeps off
 * libuv's own pool too, where it would hold up the writing of the Raft log. */
#pragma once

#include <glib.h>
#include <uv.h>

struct errand;

struct errand_kind {
    /* On another thread. */
    void *(*run)(const void *question, GError **error);
    /* On the loop, after which the errand is gone. Takes the answer, which is NULL on failure. */
    void (*done)(void *answer, const GError *error, void *data);
    GDestroyNotify free_answer;
};

/* Takes `question`, which g_free() must be able to free. */
struct errand *errand_start(uv_loop_t *loop, const struct errand_kind *kind, void *question,
                            void *data);

/* `done` is not called, and the loop does not wait for the thread. */
void errand_cancel(struct errand *errand);
