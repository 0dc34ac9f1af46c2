# These object files come first, so what they define takes the place of libuv, of the links, of
# libraft's files and of GLib's clocks and threads. The rest is the product's own.
executable('simulate',
  'main.c', 'seed.c',
  'checks/answers.c', 'checks/passes.c', 'checks/runs.c', 'checks/times.c', 'checks/entry_checks.c',
  'cluster/stubs.c', 'cluster/nodes.c', 'cluster/processes.c', 'cluster/replicas.c',
  'cluster/sessions.c',
  'drivers/calls.c', 'drivers/clocks.c', 'drivers/faults.c', 'drivers/site.c',
  'drivers/workload.c',
  'world/loop.c', 'world/network.c', 'world/raft_files.c', 'world/raft_io.c', 'world/tally.c',
  'world/thread.c', 'world/world.c',
  link_args: ['-Wl,--wrap=mdb_txn_commit', '-Wl,--wrap=planner_pass'],
  dependencies: [agent_core, invariants, server],
)
