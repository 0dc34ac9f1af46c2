slurm_names += ['salloc', 'srun']
slurm_sources += files(
  'allocation.c',
  'commands.c',
  'options.c',
  'salloc.c',
  'srun.c',
  'step_binding.c',
  'step_command.c',
  'step_programs.c',
  'step_shape.c',
)
