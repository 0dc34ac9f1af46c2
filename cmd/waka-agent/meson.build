# Built here, since an agent that is not installed looks for the supervisor beside itself.
supervisor_dir = get_option('libexecdir') / 'waka'
waka_supervisor = executable('waka-supervisor', supervisor_sources,
  include_directories: root,
  link_with: supervisor_library,
  dependencies: pam.partial_dependency(includes: true),
  install: true,
  install_dir: supervisor_dir,
  install_tag: 'agent',
)

executable('waka-step', step_sources,
  link_with: [client_library, supervisor_library],
  dependencies: step_dependencies,
  install: true,
  install_dir: supervisor_dir,
  install_tag: 'agent',
)

executable('waka-idle', 'idle_main.c', install: true, install_dir: supervisor_dir,
           install_tag: 'agent')
subdir('pam.d')

agent_core_library = static_library('agent-core',
  'core/agent.c',
  'core/checks.c',
  'core/forward.c',
  'core/lease.c',
  'core/runs.c',
  dependencies: proto,
)
agent_core = declare_dependency(link_with: agent_core_library, dependencies: proto)

agent_host_library = static_library('agent-host',
  'containment.c',
  'daemon.c',
  'devices.c',
  'end_jobs.c',
  'hardware/amd.c',
  'hardware/gpu_meter.c',
  'hardware/gpu_variables.c',
  'hardware/hardware.c',
  'hardware/locality.c',
  'hardware/nvidia.c',
  'hardware/nvml.c',
  'hardware/processors.c',
  'hardware/sysfs.c',
  'hardware/topology.c',
  'health.c',
  'journal.c',
  'launch.c',
  'node_file.c',
  'programs.c',
  'notices.c',
  'replicas.c',
  'revocations.c',
  'run_records.c',
  'shell_run.c',
  'spool.c',
  'step_file.c',
  'step_passages.c',
  'stream_listener.c',
  'supervisors.c',
  'user_socket.c',
  'witnesses.c',
  c_args: '-DSUPERVISOR_FROM_BINDIR="@0@"'.format('..' / supervisor_dir / 'waka-supervisor'),
  link_with: supervisor_library,
  dependencies: [agent_core, daemon, hwloc, libuv, sched, systemd, variables],
)
agent_host = declare_dependency(link_with: agent_host_library,
                                dependencies: [agent_core, daemon, libuv])

waka_agent = executable('waka-agent', 'main.c', dependencies: agent_host,
                        install: true, install_tag: 'agent')
