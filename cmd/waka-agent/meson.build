supervisor_dir = get_option('libexecdir') / 'waka'
waka_supervisor = executable('waka-supervisor',
  'supervisor/confinement.c', 'supervisor/door.c', 'supervisor/hooks.c',
  'supervisor/output.c', 'supervisor/stream.c', 'supervisor/task.c', 'supervisor/run.c',
  'supervisor/descendants.c', 'supervisor/description.c', 'supervisor/main.c',
  'supervisor/script.c',
  include_directories: root,
  install: true,
  install_dir: supervisor_dir,
  install_tag: 'agent',
)

agent_core_library = static_library('agent-core',
  'core/agent.c', 'core/relay.c', 'core/roster.c',
  dependencies: proto,
)
agent_core = declare_dependency(link_with: agent_core_library, dependencies: proto)

agent_host_library = static_library('agent-host',
  'cgroup.c', 'daemon.c', 'end_jobs.c', 'health.c', 'seats.c',
  'inventory.c', 'journal.c', 'launch.c', 'replicas.c', 'revocations.c',
  'spool.c', 'supervisors.c', 'users.c', 'visitors.c',
  c_args: '-DSUPERVISOR_FROM_BINDIR="@0@"'.format('..' / supervisor_dir / 'waka-supervisor'),
  dependencies: [agent_core, net, libuv, systemd],
)
agent_host = declare_dependency(link_with: agent_host_library,
                                dependencies: [agent_core, net, libuv])

waka_agent = executable('waka-agent', 'main.c', dependencies: agent_host,
                        install: true, install_tag: 'agent')
