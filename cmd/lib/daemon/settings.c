#include "cmd/lib/daemon/settings.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/daemon/device_files.h"
#include "proto/base/idioms.h"

/* One section of a key file. After a failure it keeps the first error, and calls do no harm. */
typedef struct settings_section {
    GKeyFile *file;
    const char *directory;
    char *path;
    const char *name;
    struct arena *arena; /* Has what is read. */
    GError *error;
} Section;

static struct settings_section section_of(const char *directory, const char *file_name,
                                          const char *name)
{
    return (struct settings_section){g_key_file_new(), directory,
                                     g_build_filename(directory, file_name, NULL), name};
}

static void section_clear(struct settings_section *section)
{
    g_key_file_unref(section->file);
    g_free(section->path);
    g_clear_error(&section->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Section, section_clear)

static GError **first_error(struct settings_section *section)
{
    return section->error ? NULL : &section->error;
}

#define complain(section, ...) (void)fail(first_error(section), INVALID, __VA_ARGS__)

/* GKeyFile minds letter case and a byte-order mark; people and their editors do not. */
static char *normalise(const char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *copy = g_strdup(text + (g_str_has_prefix(text, byte_order_mark) ? 3 : 0));
    bool in_value = false;
    for (char *each = g_strdelimit(copy, "\r", '\n'); *each; each++) {
        in_value = *each == '=' || (in_value && *each != '\n');
        if (!in_value)
            *each = g_ascii_tolower(*each);
    }
    return copy;
}

static void section_load(struct settings_section *section, const char *const *known_keys)
{
    section->arena = arena_new();
    g_autofree char *typed = NULL;
    if (!g_file_get_contents(section->path, &typed, NULL, &section->error))
        return;
    g_autofree char *text = normalise(typed);
    if (!g_key_file_load_from_data(section->file, text, -1, G_KEY_FILE_NONE, &section->error))
        return;
    g_auto(GStrv) names = g_key_file_get_groups(section->file, NULL);
    for (char **name = names; *name; name++)
        if (!g_str_equal(*name, section->name))
            complain(section, "[%s] is unknown; the one section is [%s]", *name, section->name);

    g_auto(GStrv) keys = g_key_file_get_keys(section->file, section->name, NULL, NULL);
    g_autofree char *known = g_strjoinv(", ", (char **)known_keys);
    for (char **key = keys; key && *key; key++)
        if (!g_strv_contains(known_keys, *key))
            complain(section, "'%s' is unknown; the keys are %s", *key, known);
}

static bool section_succeeded(struct settings_section *section, GError **error)
{
    return !section->error ||
           fail(error, INVALID, "%s: %s", section->path, section->error->message);
}

/* `fallback` is NULL for a key that must be there. Never returns NULL. What this and the other
 * getters return belongs to the arena. */
static char *get_text(struct settings_section *section, const char *key, const char *fallback)
{
    g_autofree char *text = g_key_file_get_string(section->file, section->name, key, NULL);
    if (text && *g_strstrip(text))
        return arena_printf(section->arena, "%s", text);
    if (!fallback)
        complain(section, "'%s' is missing", key);
    return arena_printf(section->arena, "%s", fallback ?: "");
}

static char *get_path(struct settings_section *section, const char *key, const char *fallback)
{
    char *text = get_text(section, key, fallback);
    g_autofree char *base = g_canonicalize_filename(section->directory, NULL);
    return arena_keep(section->arena, g_canonicalize_filename(text, base), g_free);
}

static char *get_optional_path(struct settings_section *section, const char *key)
{
    return *get_text(section, key, "") ? get_path(section, key, NULL) : NULL;
}

static bool is_switched_off(struct settings_section *section, const char *key, const char *fallback)
{
    char *text = get_text(section, key, fallback);
    bool off = g_ascii_strcasecmp(text, "off") == 0;
    if (!off && g_ascii_strcasecmp(text, "on") != 0)
        complain(section, "%s: '%s' is neither on nor off", key, text);
    return off;
}

static char *get_optional_address(struct settings_section *section, const char *key,
                                  const char *fallback)
{
    char *text = get_text(section, key, fallback);
    if (g_ascii_strcasecmp(text, "off") == 0)
        return NULL;
    address_split(text, NULL, NULL, first_error(section));
    return text;
}

static GStrv get_words(struct settings_section *section, const char *key, const char *fallback)
{
    char *text = get_text(section, key, fallback);
    g_auto(GStrv) parts = g_strsplit_set(text, ",; \t", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(words, *part);
    return arena_words(section->arena, g_strv_builder_end(words));
}

static uint64_t parse_count(struct settings_section *section, const char *key, const char *text,
                            uint64_t max)
{
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, max, &count, NULL))
        complain(section, "%s: '%s' is not a whole number from 1 to %" PRIu64, key, text, max);
    return count;
}

static uint64_t get_count(struct settings_section *section, const char *key, uint64_t max)
{
    char *text = get_text(section, key, "");
    return *text ? parse_count(section, key, text, max) : 0;
}

/* Cuts `word` at its `=`, and returns what followed. */
static const char *cut_pair(struct settings_section *section, const char *key, char *word,
                            const char *form)
{
    char *equals = strchr(word, '=');
    if (!equals || equals == word) {
        complain(section, "%s: '%s' is not %s", key, word, form);
        return "";
    }
    *equals = '\0';
    return equals + 1;
}

static void set_text(struct settings_section *section, const char *key, const char *text)
{
    if (text && *text)
        g_key_file_set_string(section->file, section->name, key, text);
}

static void set_count(struct settings_section *section, const char *key, uint64_t count)
{
    if (count)
        g_key_file_set_uint64(section->file, section->name, key, count);
}

static void set_words(struct settings_section *section, const char *key, GStrv words)
{
    g_autofree char *text = words ? g_strjoinv(", ", words) : NULL;
    set_text(section, key, text);
}

static void get_members(struct settings_section *section, struct replica_settings *settings)
{
    GStrv words = get_words(section, "members", NULL);
    settings->member_count = g_strv_length(words);
    settings->members = arena_array(section->arena, struct first_member, settings->member_count);
    for (size_t i = 0; i < settings->member_count; i++) {
        struct first_member *member = &settings->members[i];
        member->address = (char *)cut_pair(section, "members", words[i], "ID=HOST:PORT");
        member->id = parse_count(section, "members", words[i], UINT32_MAX);
        address_split(member->address, NULL, NULL, first_error(section));
        for (size_t j = 0; j < i; j++)
            if (settings->members[j].id == member->id)
                complain(section, "members: replica %s is there twice", words[i]);
    }
}

struct replica_settings *replica_settings_load(const char *directory, GError **error)
{
    static const char *const keys[] = {
        "cluster",   "listen", "socket", "data",  "members",
        "founder",   "http",   "joins",  "https", "https_certificate",
        "https_key", NULL};
    g_auto(Section) section = section_of(directory, "wakad.conf", "replica");
    section_load(&section, keys);

    g_autoptr(ReplicaSettings) settings = arena_array(section.arena, struct replica_settings, 1);
    settings->arena = section.arena;
    settings->cluster_name = get_text(&section, "cluster", NULL);
    settings->listen = get_text(&section, "listen", NULL);
    address_split(settings->listen, NULL, NULL, first_error(&section));
    settings->socket = get_path(&section, "socket", DEFAULT_SOCKET);
    settings->http = get_optional_address(&section, "http", DEFAULT_HTTP);
    settings->https = get_optional_address(&section, "https", "off");
    if (settings->https) {
        settings->https_certificate = get_path(&section, "https_certificate", NULL);
        settings->https_key = get_path(&section, "https_key", NULL);
    }
    settings->data = get_path(&section, "data", "data");
    settings->founder = get_text(&section, "founder", "");
    settings->joins = get_count(&section, "joins", 1);
    get_members(&section, settings);
    return section_succeeded(&section, error) ? g_steal_pointer(&settings) : NULL;
}

bool replica_settings_save(const struct replica_settings *settings, const char *directory,
                           GError **error)
{
    g_auto(Section) section = section_of(directory, "wakad.conf", "replica");
    g_auto(GStrv) members = g_new0(char *, settings->member_count + 1);
    for (size_t i = 0; i < settings->member_count; i++)
        members[i] = g_strdup_printf("%" PRIu64 "=%s", settings->members[i].id,
                                     settings->members[i].address);
    set_text(&section, "cluster", settings->cluster_name);
    set_text(&section, "listen", settings->listen);
    set_text(&section, "socket", settings->socket);
    set_text(&section, "http", settings->http);
    set_text(&section, "https", settings->https);
    set_text(&section, "https_certificate", settings->https_certificate);
    set_text(&section, "https_key", settings->https_key);
    set_text(&section, "data", settings->data);
    set_words(&section, "members", members);
    set_text(&section, "founder", settings->founder);
    set_count(&section, "joins", settings->joins);
    return g_key_file_save_to_file(section.file, section.path, error);
}

void replica_settings_free(struct replica_settings *settings)
{
    if (settings)
        arena_free(settings->arena);
}

static void get_gres(struct settings_section *section, struct agent_settings *settings)
{
    GStrv words = get_words(section, "gres", "");
    settings->gres_count = g_strv_length(words);
    settings->gres = arena_array(section->arena, Waka__Gres *, settings->gres_count);
    for (size_t i = 0; i < settings->gres_count; i++) {
        Waka__Gres *gres = settings->gres[i] = arena_message(section->arena, waka__gres);
        const char *count = cut_pair(section, "gres", words[i], "NAME=COUNT");
        gres->count = parse_count(section, "gres", count, UINT32_MAX);
        for (char *letter = strchrnul(words[i], ':'); *letter; letter++) /* Its type. */
            *letter = g_ascii_tolower(*letter);
        gres->name = words[i];
    }
}

static GStrv get_private_folders(struct settings_section *section)
{
    GStrv words = get_words(section, "private_folders", "");
    if (!words[0])
        return NULL;
    if (!words[1] && g_ascii_strcasecmp(words[0], "off") == 0)
        return words + 1; /* None. */
    for (char **word = words; *word; word++) {
        g_autofree char *typed = *word;
        *word = g_canonicalize_filename(typed, "/");
        if (*typed != '/' || !(*word)[1] || !g_file_test(*word, G_FILE_TEST_IS_DIR))
            complain(section, "private_folders: '%s' is not the whole path of a folder below /",
                     typed);
    }
    return words;
}

static GStrv get_paths(struct settings_section *section, const char *key, const char *fallback)
{
    g_autofree char *base = g_canonicalize_filename(section->directory, NULL);
    GStrv paths = get_words(section, key, fallback);
    for (char **path = paths; *path; path++) {
        g_autofree char *typed = *path;
        *path = g_canonicalize_filename(typed, base);
    }
    return paths;
}

static void get_job_surroundings(struct settings_section *section, struct agent_settings *settings)
{
    settings->unbound = is_switched_off(section, "bind", "on");
    settings->detects_gpus =
        !is_switched_off(section, "detect_gpus", settings->unbound ? "off" : "on");
    device_files_read(get_words(section, "device_files", ""), settings, first_error(section));
    settings->scratch = get_path(section, "scratch", "/tmp");
    settings->private_folders = get_private_folders(section);
    settings->cgroup = get_optional_path(section, "cgroup");
    settings->prologue = get_optional_path(section, "prologue");
    settings->deliver = get_optional_path(section, "deliver");
    settings->epilogue = get_optional_path(section, "epilogue");
    settings->health_check = get_optional_path(section, "health_check");
    settings->hook_folders = get_paths(section, "hook_folders", "/etc/waka/hooks");
    settings->boot_id = get_path(section, "boot_id", "/proc/sys/kernel/random/boot_id");
    settings->health_interval_s =
        get_count(section, "health_interval_s", UINT32_MAX) ?: DEFAULT_HEALTH_INTERVAL_S;
}

struct agent_settings *agent_settings_load(const char *directory, GError **error)
{
    static const char *const keys[] = {"replicas",
                                       "socket",
                                       "spool",
                                       "procs",
                                       "memory_mb",
                                       "gres",
                                       "detect_gpus",
                                       "device_files",
                                       "features",
                                       "bind",
                                       "scratch",
                                       "cgroup",
                                       "private_folders",
                                       "prologue",
                                       "epilogue",
                                       "health_check",
                                       "health_interval_s",
                                       "hook_folders",
                                       "boot_id",
                                       "listen",
                                       "deliver",
                                       NULL};
    g_auto(Section) section = section_of(directory, "agent.conf", "agent");
    section_load(&section, keys);

    g_autoptr(AgentSettings) settings = arena_array(section.arena, struct agent_settings, 1);
    settings->arena = section.arena;
    settings->replicas = get_words(&section, "replicas", NULL);
    if (!settings->replicas[0])
        complain(&section, "'replicas' is empty");
    for (char **address = settings->replicas; *address; address++)
        address_split(*address, NULL, NULL, first_error(&section));
    settings->socket = get_path(&section, "socket", DEFAULT_SOCKET);
    settings->listen = get_text(&section, "listen", "");
    if (*settings->listen)
        listen_address_split(settings->listen, NULL, first_error(&section));
    else
        settings->listen = NULL;
    settings->spool = get_path(&section, "spool", "spool");
    settings->procs = get_count(&section, "procs", UINT32_MAX);
    settings->memory_mb = get_count(&section, "memory_mb", UINT32_MAX);
    get_gres(&section, settings);
    get_job_surroundings(&section, settings);
    settings->features = get_words(&section, "features", "");
    if (!settings->features[0])
        settings->features = NULL;
    return section_succeeded(&section, error) ? g_steal_pointer(&settings) : NULL;
}

bool agent_settings_save(const struct agent_settings *settings, const char *directory,
                         GError **error)
{
    g_auto(Section) section = section_of(directory, "agent.conf", "agent");
    g_auto(GStrv) gres = g_new0(char *, settings->gres_count + 1);
    for (size_t i = 0; i < settings->gres_count; i++)
        gres[i] = g_strdup_printf("%s=%u", settings->gres[i]->name, settings->gres[i]->count);
    set_words(&section, "replicas", settings->replicas);
    set_text(&section, "socket", settings->socket);
    set_text(&section, "listen", settings->listen);
    set_text(&section, "spool", settings->spool);
    set_count(&section, "procs", settings->procs);
    set_count(&section, "memory_mb", settings->memory_mb);
    set_words(&section, "gres", gres);
    set_words(&section, "features", settings->features);
    set_words(&section, "hook_folders", settings->hook_folders);
    set_text(&section, "bind", settings->unbound ? "off" : NULL);
    return g_key_file_save_to_file(section.file, section.path, error);
}

void agent_settings_free(struct agent_settings *settings)
{
    if (settings)
        arena_free(settings->arena);
}
