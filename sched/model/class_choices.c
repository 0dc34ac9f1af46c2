#include "sched/model/class_choices.h"

ClassChoice class_choice_of(const Waka__JobSpec *spec)
{
    ClassChoice choice = WAKA__CLASS_CHOICES__CHOICE__INIT;
    choice.queue = spec->queue;
    choice.qos = spec->qos;
    choice.walltime_s = spec->walltime_s;
    choice.node_access = spec->node_access;
    choice.n_chunks = spec->n_chunks;
    choice.chunks = spec->chunks;
    return choice;
}

Waka__JobSpec job_in_class(const Waka__JobSpec *spec, const ClassChoice *choice)
{
    Waka__JobSpec job = *spec;
    job.queue = choice->queue;
    job.qos = choice->qos;
    job.walltime_s = choice->walltime_s;
    job.node_access = choice->node_access;
    job.n_chunks = choice->n_chunks;
    job.chunks = choice->chunks;
    return job;
}

const ClassChoice *class_choice_named(const Waka__JobSpec *spec, const char *queue)
{
    for (size_t i = 0; spec->classes && i < spec->classes->n_choices; i++)
        if (g_str_equal(spec->classes->choices[i]->queue, queue))
            return spec->classes->choices[i];
    return NULL;
}
