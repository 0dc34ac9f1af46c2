# cmd/waka-agent/meson.build links it, so that it lies beside the supervisor.
step_dependencies = [proto, sched]
step_sources = files(
  'binding.c',
  'channel.c',
  'environment.c',
  'layout.c',
  'ledger.c',
  'main.c',
  'mpi.c',
  'record.c',
  'rlimits.c',
  'server.c',
  'task_output.c',
  'task_start.c',
  'tasks.c',
  'top.c',
  'tree.c',
  'turn.c',
  'usage.c',
)
