/* Turns LMDB's failures into messages. LMDB trusts the page numbers in its file, so a damaged one
 * can also show as a signal or a failed assertion. */
#include <stdlib.h>
#include <unistd.h>

#include "proto/error.h"
#include "store/internal.h"

static G_GNUC_NORETURN void die_of_damage(void)
{
    static const char line[] = DAMAGED "\n";
    (void)!write(STDERR_FILENO, line, sizeof line - 1);
    _Exit(EXIT_FAILURE);
}

static void on_bad_access(int unused)
{
    die_of_damage();
}

static void on_broken_assertion(MDB_env *env, const char *message)
{
    die_of_damage();
}

/* SIGBUS is a read of the map beyond the end of the file. */
void lmdb_catch_damage(MDB_env *env)
{
    signal(SIGBUS, on_bad_access);
    mdb_env_set_assert(env, on_broken_assertion);
}

struct sigaction lmdb_catch_segv(void)
{
    struct sigaction usual;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_bad_access}, &usual);
    return usual;
}

const char *lmdb_explain(int status)
{
    bool damaged = status == MDB_CORRUPTED || status == MDB_PAGE_NOTFOUND ||
                   status == MDB_INVALID || status == MDB_VERSION_MISMATCH ||
                   status == MDB_INCOMPATIBLE || status == MDB_CURSOR_FULL;
    return damaged ? DAMAGED : mdb_strerror(status);
}

bool lmdb_ok(int status, const char *action, GError **error)
{
    return status == MDB_SUCCESS ||
           fail(error, FAILED, "cannot %s: %s", action, lmdb_explain(status));
}

bool lmdb_found(int status)
{
    if (status != MDB_SUCCESS && status != MDB_NOTFOUND) {
        g_printerr("cannot read the store: %s\n", lmdb_explain(status));
        _Exit(EXIT_FAILURE);
    }
    return status == MDB_SUCCESS;
}
