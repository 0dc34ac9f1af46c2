/* Submits jobs through the C library, many at once.
 *
 *     flood held|queued [AUTHORITY_DIR] < JOBS
 *
 * Each line of JOBS is `USER NODES PROCS_PER_NODE WALLTIME_S`. With an authority, each user gets a
 * token, and $WAKA_SERVER must name TCP addresses; without one the jobs are the caller's. */
#include <stdio.h>
#include <stdlib.h>

#include "proto/auth/authority.h"
#include "proto/client.h"

enum {
    TOKEN_S = 3600,
    TIMEOUT_MS = 60000
};

struct submission {
    Waka__Request request;
    Waka__JobRequest job;
    Waka__Submit submit;
    Waka__JobSpec spec;
    Waka__Launch launch;
    Waka__Chunk chunk, *chunks[1];
    Waka__Resources unit;
};

G_GNUC_NORETURN static void die(const char *reason)
{
    g_printerr("flood: %s\n", reason);
    exit(EXIT_FAILURE);
}

static Waka__Request *request_of(char **words, bool held)
{
    struct submission *made = g_new(struct submission, 1);
    *made = (struct submission){WAKA__REQUEST__INIT,  WAKA__JOB_REQUEST__INIT, WAKA__SUBMIT__INIT,
                                WAKA__JOB_SPEC__INIT, WAKA__LAUNCH__INIT,      WAKA__CHUNK__INIT,
                                {&made->chunk},       WAKA__RESOURCES__INIT};
    made->chunk.count = g_ascii_strtoull(words[1], NULL, 10);
    made->chunk.unit = &made->unit;
    made->unit.procs = g_ascii_strtoull(words[2], NULL, 10);
    made->launch.output_path = made->launch.error_path = binary_of_string("/dev/null");
    made->spec.walltime_s = g_ascii_strtoll(words[3], NULL, 10);
    made->spec.n_chunks = 1;
    made->spec.chunks = made->chunks;
    made->spec.launch = &made->launch;
    made->submit.spec = &made->spec;
    made->submit.script = binary_of_string("#!/bin/sh\nexec /bin/true\n");
    made->submit.held = held;
    oneof_set(&made->job, submit, &made->submit);
    oneof_set(&made->request, job, &made->job);
    return &made->request;
}

static void submit_all(const struct authority *authority, const char *user, GPtrArray *requests)
{
    Waka__Token claims = WAKA__TOKEN__INIT;
    claims.user = (char *)user;
    claims.group = "users";
    claims.issued_s = time(NULL);
    claims.expires_s = claims.issued_s + TOKEN_S;
    g_autofree char *token = authority ? authority_sign_token(authority, &claims) : NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(WakaClient) client = waka_client_new(
        &(struct waka_client_options){.token = token, .timeout_ms = TIMEOUT_MS}, &error);
    if (!client)
        die(error->message);

    g_autofree const Waka__Reply **replies = g_new(const Waka__Reply *, requests->len);
    waka_call_many(client, (const Waka__Request *const *)requests->pdata, requests->len, replies);
    for (unsigned i = 0; i < requests->len; i++) {
        if (replies[i]->status != WAKA__STATUS__STATUS_OK)
            die(replies[i]->message);
        message_unref(replies[i]);
    }
    g_ptr_array_set_size(requests, 0);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        die("usage: flood held|queued [AUTHORITY_DIR] < JOBS");
    g_autoptr(GError) error = NULL;
    g_autoptr(Authority) authority = argc > 2 ? authority_load(argv[2], &error) : NULL;
    if (error)
        die(error->message);

    g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func(g_free);
    const char *user = NULL;
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        g_auto(GStrv) words = g_strsplit(line, " ", -1);
        if (g_strv_length(words) != 4)
            die("a line is USER NODES PROCS_PER_NODE WALLTIME_S");
        if (user && !g_str_equal(user, words[0]))
            submit_all(authority, user, requests);
        user = g_intern_string(words[0]);
        g_ptr_array_add(requests, request_of(words, g_str_equal(argv[1], "held")));
    }
    if (user)
        submit_all(authority, user, requests);
    return EXIT_SUCCESS;
}
