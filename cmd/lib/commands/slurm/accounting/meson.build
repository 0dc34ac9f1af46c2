slurm_names += ['sacct', 'sacctmgr', 'sdiag', 'seff', 'sprio', 'sshare', 'sstat']
slurm_sources += files(
  'association_fields.c',
  'commands.c',
  'field_table.c',
  'records.c',
  'sacct.c',
  'sacct_fields.c',
  'sacctmgr.c',
  'sdiag.c',
  'seff.c',
  'selection.c',
  'sprio.c',
  'sshare.c',
  'sstat.c',
  'step_records.c',
  'word_sets.c',
)
