cli_sources += files(
  'choose.c', 'commands.c', 'control.c', 'describe.c', 'list.c', 'options.c', 'qstat.c', 'qstat_classes.c',
  'qstat_full.c', 'resources.c', 'script.c', 'shape.c', 'submission.c', 'submit.c', 'wait.c',
)
classic_names += [
  'canceljob', 'qdel', 'qhold', 'qrls', 'qselect', 'qstat', 'qsub', 'releasehold', 'sethold',
]
