#include "cmd/waka-step/mpi/pmix_start.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/error.h"

pmix_proc_t step_proc(const struct mpi_step *step, unsigned rank)
{
    pmix_proc_t proc = {.rank = rank};
    snprintf(proc.nspace, sizeof proc.nspace, "waka.%" PRIu64 ".%u.%" PRIx64, step->job,
             step->number, step->secret);
    return proc;
}

static bool init_server(const struct mpi_step *step, pmix_server_module_t *host, GError **error)
{
    /* Tasks were told to get their data in messages, and not from files that they share. */
    g_setenv("PMIX_MCA_gds", "hash", true);
    g_autoptr(GArray) info = info_list_new();
    info_list_add(info, PMIX_SERVER_NSPACE, WAKA_PMIX_SERVER_NAME, PMIX_STRING);
    info_list_add(info, PMIX_SERVER_RANK, &step->node, PMIX_PROC_RANK);
    info_list_add(info, PMIX_SERVER_TMPDIR, step->temporary, PMIX_STRING);
    info_list_add(info, PMIX_HOSTNAME, step->node_names[step->node], PMIX_STRING);
    return pmix_library_check(libpmix.server_init(host, (pmix_info_t *)info->data, info->len),
                              error);
}

/* As `n1,n2`. */
static char *list_nodes(const struct mpi_step *step)
{
    GString *all = g_string_new(NULL);
    for (unsigned node = 0; node < step->n_nodes; node++)
        g_string_append_printf(all, "%s%s", node ? "," : "", step->node_names[node]);
    return g_string_free(all, false);
}

/* As `0,1;2,3`. */
static char *list_ranks_by_node(const struct mpi_step *step)
{
    g_autofree GString **lists = g_new(GString *, step->n_nodes);
    for (unsigned node = 0; node < step->n_nodes; node++)
        lists[node] = g_string_new(NULL);
    for (unsigned rank = 0; rank < step->n_tasks; rank++) {
        GString *list = lists[step->node_of_rank[rank]];
        g_string_append_printf(list, "%s%u", list->len ? "," : "", rank);
    }
    GString *all = g_string_new(NULL);
    for (unsigned node = 0; node < step->n_nodes; node++) {
        g_string_append_printf(all, "%s%s", node ? ";" : "", lists[node]->str);
        g_string_free(lists[node], true);
    }
    return g_string_free(all, false);
}

/* From the two maps libpmix works out each rank's host, its local rank and its neighbours. */
static bool register_step(const struct mpi_step *step, GError **error)
{
    g_autofree char *nodes = list_nodes(step), *ranks = list_ranks_by_node(step);
    g_autofree char *node_map = NULL, *rank_map = NULL;
    if (!pmix_library_check(libpmix.generate_regex(nodes, &node_map), error) ||
        !pmix_library_check(libpmix.generate_ppn(ranks, &rank_map), error))
        return false;
    /* Open MPI makes and removes it. Steps that shared one would remove it under each other. */
    g_autofree char *folder = g_strdup_printf("%s/mpi.%u", step->temporary, step->number);
    pmix_proc_t first = step_proc(step, 0);
    g_autoptr(GArray) info = info_list_new();
    info_list_add(info, PMIX_JOBID, first.nspace, PMIX_STRING);
    info_list_add(info, PMIX_UNIV_SIZE, &step->n_tasks, PMIX_UINT32);
    info_list_add(info, PMIX_JOB_SIZE, &step->n_tasks, PMIX_UINT32);
    info_list_add(info, PMIX_MAX_PROCS, &step->n_tasks, PMIX_UINT32);
    info_list_add(info, PMIX_JOB_NUM_APPS, &(uint32_t){1}, PMIX_UINT32);
    info_list_add(info, PMIX_APPNUM, &(uint32_t){0}, PMIX_UINT32);
    info_list_add(info, PMIX_TMPDIR, folder, PMIX_STRING);
    info_list_add(info, PMIX_NODE_MAP, node_map, PMIX_REGEX);
    info_list_add(info, PMIX_PROC_MAP, rank_map, PMIX_REGEX);
    return pmix_library_check(libpmix.server_register_nspace(first.nspace, step->n_local_tasks,
                                                             (pmix_info_t *)info->data, info->len,
                                                             NULL, NULL),
                              error);
}

static bool register_tasks(const struct mpi_step *step, GError **error)
{
    for (unsigned i = 0; i < step->n_local_tasks; i++) {
        pmix_proc_t proc = step_proc(step, step->local_ranks[i]);
        if (!pmix_library_check(
                libpmix.server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL),
                error))
            return false;
    }
    return true;
}

/* From what the server would have a task know: `NAME.RANK;tcp4://127.0.0.1:PORT`. */
static bool find_address(const struct mpi_step *step, struct sockaddr_in *address, GError **error)
{
    pmix_proc_t proc = step_proc(step, step->local_ranks[0]);
    g_auto(GStrv) variables = NULL;
    if (!pmix_library_check(libpmix.server_setup_fork(&proc, &variables), error))
        return false;
    const char *uri = g_environ_getenv(variables, "PMIX_SERVER_URI4");
    const char *slash = uri ? strrchr(uri, '/') : NULL;
    g_auto(GStrv) words = g_strsplit(slash ? slash + 1 : "", ":", -1);
    if (g_strv_length(words) != 2 || inet_pton(AF_INET, words[0], &address->sin_addr) != 1)
        return fail(error, FAILED, "it has no IPv4 address");
    address->sin_family = AF_INET;
    address->sin_port = htons(strtoul(words[1], NULL, 10));
    return true;
}

bool pmix_start(const struct mpi_step *step, pmix_server_module_t *host,
                struct sockaddr_in *address, GError **error)
{
    return pmix_library_load(error) && init_server(step, host, error) &&
           register_step(step, error) && register_tasks(step, error) &&
           find_address(step, address, error);
}
