cli_sources += files(
  'alter.c', 'choose.c', 'commands.c', 'control.c', 'describe.c', 'environment.c', 'grid_engine.c',
  'indices.c', 'list.c', 'listing.c', 'logs.c', 'operands.c', 'options.c', 'order.c', 'paths.c',
  'qstat.c', 'qstat_classes.c', 'qstat_full.c', 'reading.c', 'resources.c', 'revision.c', 'script.c',
  'shape.c', 'submission.c', 'submit.c', 'wait.c',
)
classic_names += [
  'canceljob', 'mjobctl', 'msub', 'qalter', 'qdel', 'qhold', 'qrerun', 'qrls', 'qselect', 'qsig',
  'qstat', 'qsub', 'releasehold', 'sethold',
]
