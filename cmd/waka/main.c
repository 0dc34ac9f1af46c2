/* `waka`, and by symbolic link the classic commands. */
#include "cmd/lib/commands/tables.h"
#include "cmd/waka/host_io.h"

int main(int argc, char **argv)
{
    return host_io_run(all_commands, argv, waka_client_new);
}
