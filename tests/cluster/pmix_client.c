/* Prints its rank, the step's size, its rank on its node, and what the next rank has published.
 *
 * With the argument `collect` the fence brings everybody's data. Otherwise it must be asked for.
 * With `abort`, rank 1 does that. */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(pmix_status_t status)
{
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "%s\n", PMIx_Error_string(status));
        exit(EXIT_FAILURE);
    }
}

static pmix_value_t *get(pmix_proc_t proc, pmix_rank_t rank, const char *key)
{
    pmix_value_t *value;
    proc.rank = rank;
    check(PMIx_Get(&proc, key, NULL, 0, &value));
    return value;
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    pmix_proc_t own;
    check(PMIx_Init(&own, NULL, 0));
    if (strcmp(way, "abort") == 0 && own.rank == 1)
        check(PMIx_Abort(9, "", NULL, 0));
    pmix_value_t node = {PMIX_STRING, {.string = getenv("SLURM_NODEID")}};
    check(PMIx_Put(PMIX_GLOBAL, "node", &node));
    check(PMIx_Commit());
    pmix_info_t collect = {PMIX_COLLECT_DATA, .value = {PMIX_BOOL, {strcmp(way, "collect") == 0}}};
    check(PMIx_Fence(NULL, 0, &collect, 1));
    uint32_t size = get(own, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32;
    printf("%u %u %u %s\n", own.rank, size, get(own, own.rank, PMIX_LOCAL_RANK)->data.uint16,
           get(own, (own.rank + 1) % size, "node")->data.string);
    check(PMIx_Fence(NULL, 0, NULL, 0));
    check(PMIx_Finalize(NULL, 0));
}
