server_dependencies = [cli, ledger, libuv, microhttpd, net, replication, systemd]
server_library = static_library('server',
  'census.c', 'channel.c', 'dialer.c', 'machine.c', 'mailer.c', 'requests.c', 'router.c', 'scheduler.c',
  'server.c', 'sessions.c', 'steward.c', 'survey.c', 'verifier.c', 'watchers.c',
  '../history/fetcher.c', '../history/history.c',
  '../history/logbook.c', '../history/reader.c', '../history/retention.c', '../history/time_index.c',
  'clock_poll.c', 'cluster_clock.c',
  '../http/api.c', '../http/http.c', '../http/monitor.c', '../http/porter.c', '../http/web.c',
  'backups.c', 'crash.c', 'gate.c', 'questions.c', 'rebirth.c', 'revoked.c', 'rotation.c',
  'stalls.c', 'worker.c',
  dependencies: server_dependencies,
)
server = declare_dependency(link_with: server_library, dependencies: server_dependencies)
