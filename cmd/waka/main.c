/* `waka`, and by symbolic link the classic commands. */
#include "cmd/waka/host_io.h"

int main(int argc, char **argv)
{
    return world_run(argv, waka_client_new);
}
