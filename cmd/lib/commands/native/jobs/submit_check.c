/* What `waka submit --check` prints: how a script and its options were read. */
#include "cmd/lib/commands/native/jobs/submit.h"

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/job_json.h"
#include "cmd/lib/submit/dialect.h"
#include "cmd/lib/submit/termination_options.h"

static void print_field(struct cli *cli, const char *label, const char *value)
{
    if (*value)
        cli_print(cli, "%-12s %s\n", label, value);
}

static void print_launch(struct cli *cli, const Waka__Launch *launch)
{
    static const char *const joins[] = {"", "errors go to the output file",
                                        "output goes to the error file"};
    print_field(cli, "workdir", describe_path(cli, launch->submit_directory));
    print_field(cli, "starts in",
                launch->start_directory.len ? describe_path(cli, launch->start_directory)
                                            : "your home");
    print_field(cli, "input", describe_path(cli, launch->input_path));
    print_field(cli, "output", describe_path(cli, launch->output_path));
    print_field(cli, "error", describe_path(cli, launch->error_path));
    print_field(cli, "join", joins[launch->join]);
    print_field(cli, "shell", describe_path(cli, launch->shell));
    for (size_t i = 0; i < launch->n_arguments; i++)
        print_field(cli, "argument",
                    launch->arguments[i].len ? describe_path(cli, launch->arguments[i]) : "''");
}

static const Waka__Dependencies *dependencies_of(const struct submission *submission)
{
    static const Waka__Dependencies none = WAKA__DEPENDENCIES__INIT;
    return submission->submit.dependencies ?: &none;
}

static void print_order(struct cli *cli, const Waka__JobSpec *spec, const Waka__Dependencies *asked)
{
    struct arena *arena = cli->arena;
    if (spec->array)
        print_field(cli, "array",
                    arena_printf(arena, "%s: %u members", array_text(arena, spec->array),
                                 ranges_count(spec->array->places)));
    print_field(cli, "depend", describe_conditions(arena, asked->after, asked->n_after, false));
    print_field(cli, "depend", describe_conditions(arena, asked->before, asked->n_before, true));
    if (asked->expected)
        print_field(cli, "depend", arena_printf(arena, "on:%u", asked->expected));
    print_field(cli, "depend", asked->singleton ? "singleton" : "");
    print_field(cli, "depend", asked->any ? "any one of these is enough" : "");
    for (size_t i = 0; i < asked->n_names_by_index; i++)
        print_field(cli, "after",
                    arena_printf(arena, "%s, member by member", asked->names_by_index[i]));
    for (size_t i = 0; i < asked->n_names; i++)
        print_field(cli, "after", asked->names[i]);
    if (spec->termination) {
        int64_t delay_s = spec->termination->kill_delay_s;
        print_field(cli, "signal", termination_warning_text(arena, spec->termination));
        print_field(cli, "kill delay", delay_s ? describe_hours(cli, delay_s) : "");
    }
    if (spec->mail) {
        print_field(cli, "mail", describe_mail_events(arena, spec->mail));
        print_field(cli, "mail to", describe_recipients(arena, spec->mail));
    }
}

static void print_reading(struct cli *cli, const struct submission *submission)
{
    const Waka__JobSpec *spec = submission->spec;
    print_field(cli, "read as", submission->dialect->name);
    for_each_job_field (field)
        if (field->type != JOB_FIELD_COMPOUND && job_field_is_set(field, spec))
            print_field(cli, field->label, describe_field(cli, field, spec));
    print_field(cli, "walltime", spec->walltime_s ? "" : "the default");
    for (size_t i = 0; i < spec->n_chunks; i++)
        print_field(cli, "needs", kept(cli, chunk_text(spec->chunks[i])));
    for (size_t i = 0; i < spec->n_tokens; i++)
        print_field(
            cli, "gres",
            arena_printf(cli->arena, "%s=%u", spec->tokens[i]->name, spec->tokens[i]->count));
    print_field(cli, "held", submission->submit.held ? "yes" : "");
    print_order(cli, spec, dependencies_of(submission));
    print_launch(cli, spec->launch);
    if (submission->umask)
        print_field(cli, "umask", arena_printf(cli->arena, "%04o", *submission->umask));
    print_field(cli, "environment", submission->whole_environment ? "all of the present one" : "");
    for (size_t i = 0; i < submission->n_variables; i++)
        print_field(cli, "variable", submission->variables[i]);
}

static json_t *reading_json(const struct submission *submission)
{
    json_t *object = job_json_spec(submission->spec);
    const Waka__Dependencies *asked = dependencies_of(submission);
    json_t *depend = job_json_conditions(asked->after, asked->n_after, false);
    json_t *before = job_json_conditions(asked->before, asked->n_before, true);
    json_array_extend(depend, before);
    json_decref(before);
    if (asked->expected)
        json_array_append_new(depend, json_sprintf("on:%u", asked->expected));
    if (asked->singleton)
        json_array_append_new(depend, json_string("singleton"));
    if (asked->any)
        json_object_set_new(object, "depend_on_any", json_true());
    if (asked->n_names_by_index)
        json_object_set_new(object, "after_members",
                            json_texts(asked->names_by_index, asked->n_names_by_index));
    json_object_set_new(object, "depend", depend);
    json_object_set_new(object, "after_jobs", json_texts(asked->names, asked->n_names));
    json_object_set_new(object, "dialect", json_string(submission->dialect->name));
    json_object_set_new(object, "held", json_boolean(submission->submit.held));
    json_object_set_new(object, "export_all", json_boolean(submission->whole_environment));
    json_object_set_new(object, "export",
                        json_texts(submission->variables, submission->n_variables));
    return object;
}

void submit_check_print(const struct submission *submission)
{
    if (submission->cli->json)
        cli_print_json(submission->cli, reading_json(submission));
    else
        print_reading(submission->cli, submission);
}
