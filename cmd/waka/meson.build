# The names under which `waka` answers as another scheduler's command.
classic_names = [
  'canceljob',
  'changeparam',
  'checkjob',
  'checknode',
  'diagnose',
  'mdiag',
  'mjobctl',
  'mrsvctl',
  'mschedctl',
  'msub',
  'pbsdsh',
  'pbsnodes',
  'qacct',
  'qalter',
  'qdel',
  'qhold',
  'qquota',
  'qrerun',
  'qrls',
  'qselect',
  'qsig',
  'qstat',
  'qsub',
  'releasehold',
  'releaseres',
  'runjob',
  'schedctl',
  'sethold',
  'setqos',
  'setres',
  'setspri',
  'showbf',
  'showconfig',
  'showq',
  'showres',
  'showstart',
  'waka-rsh',
]

waka = executable('waka', 'main.c', 'host_io.c', dependencies: cli,
                  install: true, install_tag: 'client')
submit_programs = {
  'qsub': ['classic', 'torque_job_commands,gridengine_qsub_commands'],
  'sbatch': ['slurm', 'slurm_submit_commands'],
  'srun': ['slurm', 'slurm_step_commands'],
}
foreach name, program : submit_programs
  executable(name, 'submit_main.c', 'host_io.c', dependencies: cli, link_with: client_library,
             c_args: ['-DPROGRAM="@0@"'.format(name), '-DTABLES=' + program[1]],
             install: true, install_tag: program[0])
endforeach

# Each name, with the package that has it.
command_names = {}
foreach name : classic_names
  command_names += {name: name.startswith('waka') ? 'client' : 'classic'}
endforeach
foreach name : slurm_names
  command_names += {name: 'slurm'}
endforeach

foreach name, tag : command_names
  if name not in submit_programs
    install_symlink(name, pointing_to: 'waka', install_dir: get_option('bindir'), install_tag: tag)
  endif
endforeach

foreach name : slurm_names
  install_symlink(name, pointing_to: '../../..' / get_option('bindir') / 'waka',
                  install_dir: slurm_spare_dir, install_tag: 'client')
endforeach
