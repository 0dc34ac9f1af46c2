#include "cmd/waka-step/record.h"

#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "cmd/waka-supervisor/step_orders.h"
#include "proto/message.h"
#include "sched/text/hostlist.h"

enum {
    NAME_BYTES_MAX = 128,
    NODES_BYTES_MAX = 3000, /* With the rest, within STEP_RECORD_BYTES_MAX. */
};

/* This node's own clock may be wrong. */
static int64_t cluster_time_s(const Waka__StepSetup *setup)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return setup->cluster_time_s + now.tv_sec - setup->boot_time_s;
}

static void send_record(const Waka__StepRecord *record)
{
    g_autoptr(GBytes) packed = message_pack(record);
    struct step_record_header header = {record->number, g_bytes_get_size(packed)};
    struct iovec parts[] = {{&header, sizeof header},
                            {(void *)g_bytes_get_data(packed, NULL), header.size}};
    sendmsg(STEP_ORDERS_FD, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
}

char *record_nodes(const Waka__StepSetup *setup, const Waka__StepLaunch *launch)
{
    g_autofree const char **names = g_new(const char *, launch->n_parts);
    for (size_t i = 0; i < launch->n_parts; i++)
        names[i] = setup->shares[launch->parts[i]->node]->node;
    return hostlist_compress(names, launch->n_parts);
}

const Waka__StepRecord *record_begin(const Waka__StepSetup *setup, const Waka__StepLaunch *launch)
{
    const char *whole_name = launch->request->command->name;
    g_autofree char *name =
        g_utf8_make_valid(whole_name, (gssize)strnlen(whole_name, NAME_BYTES_MAX));
    g_autofree char *nodes = record_nodes(setup, launch);
    if (strlen(nodes) > NODES_BYTES_MAX)
        g_strlcpy(nodes + NODES_BYTES_MAX - strlen("..."), "...", sizeof "...");
    Waka__StepRecord record = WAKA__STEP_RECORD__INIT;
    record.job = setup->job;
    record.attempt = setup->attempt;
    record.number = launch->number;
    record.name = name;
    record.started_s = cluster_time_s(setup);
    record.nodes = nodes;
    record.node_count = launch->n_parts;
    for (size_t i = 0; i < launch->n_parts; i++) {
        record.tasks += launch->parts[i]->tasks;
        record.procs += launch->parts[i]->n_procs;
        record.gpus += launch->parts[i]->n_gpus;
        record.memory_mb += launch->parts[i]->memory_mb;
    }
    send_record(&record);
    record.usage = &(Waka__StepUsage)WAKA__STEP_USAGE__INIT; /* For sstat, until there is news. */
    return message_copy(&record);
}

void record_end(const Waka__StepSetup *setup, Waka__StepRecord record)
{
    record.ended_s = cluster_time_s(setup);
    send_record(&record);
}

static int compare_numbers(const void *left, const void *right)
{
    return (int)((*(Waka__StepRecord *const *)left)->number -
                 (*(Waka__StepRecord *const *)right)->number);
}

void record_sort(Waka__StepRecord **records, size_t count)
{
    if (count)
        qsort(records, count, sizeof(Waka__StepRecord *), compare_numbers);
}
