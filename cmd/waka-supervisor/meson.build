supervisor_sources = files(
  'confinement.c',
  'hooks.c',
  'main.c',
  'output.c',
  'proctrack.c',
  'run.c',
  'run_spec.c',
  'script.c',
  'stream.c',
  'task.c',
  'task_socket.c',
)
