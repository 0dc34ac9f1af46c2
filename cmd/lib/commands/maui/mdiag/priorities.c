/* mdiag -p: each waiting job's priority and its parts, in Maui's columns. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cmd/lib/commands/maui/mdiag/diagnose.h"
#include "cmd/lib/commands/native/policy/policy.h"

enum maui_row {
    ROW_NAMES,
    ROW_WEIGHTS,
    ROW_VALUES
};

static double magnitude_of(const Waka__JobPriority *job)
{
    double sum = 0;
    for (size_t i = 0; i < job->n_components; i++)
        sum += fabs(job->components[i]->points);
    return sum;
}

static void print_maui_cells(struct cli *cli, const Waka__JobPriority *job, enum maui_row row)
{
    for (size_t i = 0; i < job->n_components; i++) {
        const Waka__PriorityComponent *component = job->components[i];
        if (row == ROW_NAMES)
            cli_print(cli, " %7s", component->name);
        else if (row == ROW_WEIGHTS)
            cli_print(cli, " %7" PRId64, component->weight);
        else
            cli_print(cli, " %7.1f", 100 * fabs(component->points) / MAX(magnitude_of(job), 1e-9));
        for (size_t j = 0; j < component->n_factors; j++) {
            const Waka__PriorityFactor *factor = component->factors[j];
            int width = MAX(7, (int)strlen(factor->name));
            cli_print(cli, j ? ":" : "(");
            if (row == ROW_NAMES)
                cli_print(cli, "%*s", width, factor->name);
            else
                cli_print(cli, "%*.*f", width, row == ROW_VALUES,
                          row == ROW_VALUES ? factor->value : factor->weight);
        }
        cli_print(cli, ")");
    }
    cli_print(cli, "\n");
}

/* Every job has the same components and factors. */
static void print_contributions(struct cli *cli, const Waka__Priorities *priorities)
{
    const Waka__JobPriority *first = priorities->jobs[0];
    cli_print(cli, "\n%-20s %11s ", "Percent Contribution", "--------");
    for (size_t i = 0; i < first->n_components; i++) {
        double part = 0, whole = 0;
        for (size_t j = 0; j < priorities->n_jobs; j++) {
            part += fabs(priorities->jobs[j]->components[i]->points);
            whole += magnitude_of(priorities->jobs[j]);
        }
        int width = 1;
        for (size_t j = 0; j < first->components[i]->n_factors; j++)
            width += 1 + MAX(7, (int)strlen(first->components[i]->factors[j]->name));
        cli_print(cli, " %7.1f%*s", 100 * part / MAX(whole, 1e-9),
                  i + 1 < first->n_components ? width : 0, "");
    }
    cli_print(cli, "\n\n* indicates system prio set on job\n");
}

static void print_as_maui(struct cli *cli, const Waka__Priorities *priorities)
{
    cli_print(cli, "diagnosing job priority information (partition: ALL)\n\n%-20s %11s*", "Job",
              "PRIORITY");
    print_maui_cells(cli, priorities->jobs[0], ROW_NAMES);
    cli_print(cli, "%20s %11s ", "Weights", "--------");
    print_maui_cells(cli, priorities->jobs[0], ROW_WEIGHTS);
    cli_print(cli, "\n");
    for (size_t i = 0; i < priorities->n_jobs; i++) {
        const Waka__JobPriority *job = priorities->jobs[i];
        cli_print(cli, "%-20s %11" PRId64 "%c", job_label(job->id).text, job->priority,
                  job->system_priority ? '*' : ' ');
        print_maui_cells(cli, job, ROW_VALUES);
    }
    print_contributions(cli, priorities);
}

bool diagnose_priorities(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return priorities_show(cli, NULL, print_as_maui, error);
}
