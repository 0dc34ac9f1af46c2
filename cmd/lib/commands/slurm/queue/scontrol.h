/* What the parts of scontrol share. Its words and keys are read in any case, and may be cut short.
 */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "cmd/lib/commands/slurm/text/times.h"

struct scontrol {
    struct cli *cli;
    struct slurm_calendar calendar;
    bool on_one_line;
};

/* `words` are those after the ones that chose the function, and end with NULL. */
typedef bool scontrol_runner(struct scontrol *scontrol, const char *const *words, GError **error);

/* A table of them ends with a row of zeros. */
struct scontrol_word {
    const char *name;
    size_t least; /* Of its letters, that must be typed. */
    scontrol_runner *run;
    const char *instead; /* Without `run`: what does it here. NULL if nothing does. */
};

/* Whether `word`, up to any `=`, is `name` or at least its first `least` letters. */
bool scontrol_word_is(const char *word, const char *name, size_t least);

/* What follows the `=`, or NULL. */
const char *scontrol_value(const char *word);

/* Makes the lines of a template into a paragraph, or under -o into one line. */
const char *scontrol_template(const struct scontrol *scontrol, const char *template);

scontrol_runner scontrol_show_jobs, scontrol_show_nodes, scontrol_show_partitions,
    scontrol_show_licences, scontrol_show_config, scontrol_show_hostnames, scontrol_show_hostlist,
    scontrol_show_sorted_hostlist, scontrol_ping, scontrol_write_script;

scontrol_runner scontrol_hold, scontrol_hold_as_user, scontrol_release, scontrol_requeue,
    scontrol_requeue_held, scontrol_suspend, scontrol_resume, scontrol_wait_for_nodes;

/* These are given the thing's name, and then the `Key=Value` words. */
scontrol_runner scontrol_update_jobs, scontrol_update_nodes;
