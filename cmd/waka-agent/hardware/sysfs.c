#include "cmd/waka-agent/hardware/sysfs.h"

#include <stdlib.h>
#include <string.h>

#include "proto/base/idioms.h"

enum {
    PCI_CLASS_DISPLAY = 0x03,
    PCI_CLASS_ACCELERATOR = 0x12,
};

static char *under_root(const char *path)
{
    return g_build_filename(g_getenv("HWLOC_FSROOT") ?: "/", path, NULL);
}

const char *sysfs_read(struct arena *arena, const char *path_format, ...)
{
    g_autofree char *path = format_varargs(path_format);
    g_autofree char *rooted = under_root(path);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(rooted, &text, NULL, NULL))
        return "";
    return arena_keep(arena, g_utf8_make_valid(g_strstrip(text), -1), g_free);
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

char **sysfs_list(struct arena *arena, const char *path_format, ...)
{
    g_autofree char *path = format_varargs(path_format);
    g_autofree char *rooted = under_root(path);
    g_autoptr(GDir) folder = g_dir_open(rooted, 0, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_strv_builder_add(builder, name);
    char **names = g_strv_builder_end(builder);
    qsort(names, g_strv_length(names), sizeof *names, compare_names);
    return arena_keep(arena, names, (GDestroyNotify)g_strfreev);
}

guint64 sysfs_number(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = text; (at = strstr(at, key)); at++)
        if ((at == text || at[-1] == '\n') && at[length] == ' ')
            return g_ascii_strtoull(at + length, NULL, 10);
    return 0;
}

int sysfs_memory_node(struct arena *arena, const char *address)
{
    const char *text = sysfs_read(arena, PCI_DEVICES "/%s/numa_node", address);
    return *text ? (int)strtol(text, NULL, 10) : -1;
}

bool sysfs_has_gpu_of(struct arena *arena, unsigned vendor)
{
    for (char **address = sysfs_list(arena, PCI_DEVICES); *address; address++) {
        if (strtoul(sysfs_read(arena, PCI_DEVICES "/%s/vendor", *address), NULL, 16) != vendor)
            continue;
        unsigned long base_class =
            strtoul(sysfs_read(arena, PCI_DEVICES "/%s/class", *address), NULL, 16) >> 16;
        if (base_class == PCI_CLASS_DISPLAY || base_class == PCI_CLASS_ACCELERATOR)
            return true;
    }
    return false;
}
