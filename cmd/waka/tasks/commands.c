#include <string.h>

#include "cmd/waka/tasks/tasks.h"

static const struct option_spec pbsdsh_options[] = {
    {'c', NULL, "COPIES", "only on the first so many processors"},
    {'n', NULL, "NUMBER", "only on this processor, counted from 0"},
    {'h', NULL, "NODE", "once, on this node"},
    {'u', NULL, NULL, "once on each node"},
    {'s', NULL, NULL, "one after the other"},
    {'v', NULL, NULL, "report every exit status"},
    {'o'}, /* Output always comes back to pbsdsh. */
    {0},
};

static const struct option_spec rsh_options[] = {
    {'n', NULL, NULL, "give the command no input"},
    {'j', "job", "JOB", "one of your running jobs; by default $PBS_JOBID"},
    {'o', NULL, "OPTION"}, /* These are ssh's, which launchers add to keep it quiet. */
    {'q'},
    {'T'},
    {'x'},
    {0},
};

/* Whatever follows the first operand belongs to the remote command, dashes and all. */
static char *const *end_options(struct arena *arena, char *const *words, const char *with_values)
{
    size_t count = g_strv_length((char **)words), first = 0;
    for (; first < count && words[first][0] == '-'; first++) {
        const char *word = words[first];
        if (g_str_equal(word, "--"))
            return words;
        const char *letter = word[1] == '-' ? NULL : strpbrk(word, with_values);
        first += (letter && !letter[1]) || g_str_equal(word, "--job");
    }
    if (first >= count)
        return words;
    char **ended = arena_array(arena, char *, count + 2);
    memcpy(ended, words, first * sizeof *words);
    ended[first] = "--";
    memcpy(ended + first + 1, words + first, (count - first) * sizeof *words);
    return ended;
}

static char *const *translate_pbsdsh(struct arena *arena, char *const *words)
{
    return end_options(arena, words, "cnh");
}

static char *const *translate_rsh(struct arena *arena, char *const *words)
{
    return end_options(arena, words, "jo");
}

const struct command task_commands[] = {
    {.name = "pbsdsh",
     .operands = "PROGRAM [ARGUMENT...]",
     .summary = "Within a job, run a program on each of its processors",
     .details =
         "Each copy finds its place in PBS_VNODENUM and PBS_NODENUM. The exit status is that "
         "of the\nfirst copy that failed.",
     .examples = "pbsdsh -u hostname\npbsdsh $PBS_O_WORKDIR/step.sh",
     .options = pbsdsh_options,
     .run = run_pbsdsh,
     .translate = translate_pbsdsh},
    {.name = "waka-rsh",
     .operands = "NODE COMMAND...",
     .summary = "Run a shell command on a node of a job, as a part of the job",
     .details = "It stands in for ssh. Open MPI's mpirun uses it unasked.",
     .examples = "waka-rsh n2 'du -s $TMPDIR'\nwaka-rsh --job 7 n2 ps x",
     .options = rsh_options,
     .run = run_rsh,
     .translate = translate_rsh},
    {0},
};
