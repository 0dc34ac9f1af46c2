/* waka-idle: the one process of waka-jobs.service, since systemd removes the cgroup of a unit that
 * has none. It is not `sleep`, which scripts kill by name. */
#include <unistd.h>

int main(void)
{
    for (;;)
        pause();
}
