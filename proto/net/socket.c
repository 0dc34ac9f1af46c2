#include "proto/net/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/un.h>

enum {
    STREAM = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
    BACKLOG = 16384, /* Every agent of a dead replica arrives at once. */
    KEEPALIVE_IDLE_S = 9,
    KEEPALIVE_INTERVAL_S = 2,
    DEAD_PEER_MS = 15000,
};

bool address_split(const char *address, char **host, unsigned *port, GError **error)
{
    const char *colon = strrchr(address, ':');
    size_t length = colon ? (size_t)(colon - address) : 0;
    bool bracketed = length > 2 && address[0] == '[' && colon[-1] == ']';
    g_autofree char *name = g_strndup(address + bracketed, length - (bracketed ? 2 : 0));
    guint64 number;
    if (!*name || strpbrk(name, bracketed ? "[]/, " : "[]/, :") ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT16_MAX, &number, NULL))
        return fail(error, INVALID, "'%s' is not an address: write HOST:PORT or [IPv6]:PORT",
                    address);
    if (host)
        *host = g_steal_pointer(&name);
    if (port)
        *port = number;
    return true;
}

bool listen_address_split(const char *address, char **host, GError **error)
{
    g_autofree char *with_port =
        g_str_has_suffix(address, ":0") ? g_strconcat(address, "1", NULL) : g_strdup(address);
    return address_split(with_port, host, NULL, error);
}

struct addrinfo *address_resolve(const char *address, GError **error)
{
    g_autofree char *host = NULL;
    if (!listen_address_split(address, &host, error))
        return NULL;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int code = getaddrinfo(g_str_equal(host, "*") ? NULL : host, strrchr(address, ':') + 1, &hints,
                           &found);
    if (code != 0)
        (void)fail(error, FAILED, "cannot find the host %s: %s", host, gai_strerror(code));
    return found;
}

static void set_option(int fd, int level, int option, int value)
{
    setsockopt(fd, level, option, &value, sizeof value);
}

/* Always -1, with errno as it was. */
static int abandon(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

typedef int attach_function(int fd, __CONST_SOCKADDR_ARG address, socklen_t length);

static int attach_short_path(const char *path, attach_function *attach)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int fd = socket(AF_UNIX, STREAM, 0);
    return fd < 0 || attach(fd, &address, sizeof address) == 0 ? fd : abandon(fd);
}

/* A socket address holds 107 bytes of path, so a deep folder is named by a descriptor instead. */
static int attach_path(const char *path, attach_function *attach)
{
    if (strlen(path) < sizeof((struct sockaddr_un){0}).sun_path)
        return attach_short_path(path, attach);

    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd < 0)
        return -1;
    g_autofree char *alias = g_strdup_printf("/proc/self/fd/%d/%s", folder_fd, name);
    int fd = attach_short_path(alias, attach);
    abandon(folder_fd);
    return fd;
}

int socket_connect_unix(const char *path, GError **error)
{
    int fd = attach_path(path, connect);
    if (fd < 0)
        set_errno_error(error, "cannot connect");
    return fd;
}

static bool remove_dead_socket(const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return fail(error, FAILED, "cannot listen on %s: it exists and is not a socket", path);
    int fd = attach_path(path, connect);
    if (fd < 0 && errno == ECONNREFUSED)
        return unlink(path) == 0 || fail_errno(error, "cannot replace %s", path);
    if (fd >= 0)
        close(fd);
    return fail(error, FAILED, "cannot listen on %s: another process is using it", path);
}

int socket_listen_unix(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0755) != 0) {
        set_errno_error(error, "cannot create %s", folder);
        return -1;
    }
    if (!remove_dead_socket(path, error))
        return -1;
    int fd = attach_path(path, bind);
    if (fd >= 0 && (chmod(path, 0666) != 0 || listen(fd, BACKLOG) != 0))
        fd = abandon(fd);
    if (fd < 0)
        set_errno_error(error, "cannot listen on %s", path);
    return fd;
}

static int listen_at(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, STREAM, 0);
    if (fd < 0)
        return -1;
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, true);
    if (address->ai_family == AF_INET6)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, false);
    bool listening =
        bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0;
    return listening ? fd : abandon(fd);
}

int socket_listen_tcp(const char *address, GError **error)
{
    g_autoptr(AddressList) found = address_resolve(address, error);
    if (!found)
        return -1;
    /* The IPv6 wildcard takes both families, where the kernel has both. */
    int fd = -1;
    for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next)
        if (address[0] == '*' && each->ai_family == AF_INET6)
            fd = listen_at(each);
    if (fd < 0)
        fd = listen_at(found);
    if (fd < 0)
        set_errno_error(error, "cannot listen on %s", address);
    return fd;
}

int socket_connect_tcp(const struct addrinfo *address, GError **error)
{
    int fd = socket(address->ai_family, STREAM, 0);
    if (fd >= 0) {
        socket_tune_tcp(fd);
        /* The port that this borrows must not keep a replica from listening on it later. */
        set_option(fd, SOL_SOCKET, SO_REUSEADDR, true);
        if (connect(fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
            fd = abandon(fd);
    }
    if (fd < 0)
        set_errno_error(error, "cannot connect");
    return fd;
}

bool socket_connected(int fd, GError **error)
{
    int cause = 0;
    socklen_t size = sizeof cause;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &size);
    return cause == 0 || fail(error, FAILED, "cannot connect: %s", g_strerror(cause));
}

void socket_tune_tcp(int fd)
{
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_S);
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, DEAD_PEER_MS);
}

char *socket_peer_address(int fd)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getpeername(fd, (struct sockaddr *)&address, &size) != 0 ||
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return g_strdup("a peer that has left");
    return g_strdup_printf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}
