subdir('schema')

proto_library = static_library('proto',
  schema_sources, schema_headers,
  'auth/revocation.c',
  'base/arena.c',
  'base/error.c',
  'base/job_id.c',
  'base/job_names.c',
  'base/message.c',
  'base/message_block.c',
  'base/message_copy.c',
  'base/message_nesting.c',
  'base/path_pattern.c',
  'base/run_tasks.c',
  'base/step_path.c',
  'base/version.c',
  include_directories: [root, schema_include],
  dependencies: [glib, protobuf_c],
)
proto = declare_dependency(
  link_with: proto_library,
  sources: schema_headers,
  include_directories: [root, schema_include],
  dependencies: [glib, protobuf_c],
)

# What a client needs, then what only daemons and `waka init` do.
client_library = static_library('client',
  'auth/roots.c',
  'auth/tls.c',
  'auth/token.c',
  'client/client.c',
  'client/servers.c',
  'client/tcp.c',
  'net/buffered_socket.c',
  'net/buffered_tls.c',
  'net/frame.c',
  'net/packet_buffer.c',
  'net/resumable.c',
  'net/socket.c',
  dependencies: [proto, openssl],
)
net_library = static_library('net',
  'auth/authority.c',
  'auth/credentials.c',
  'auth/join_token.c',
  'auth/users.c',
  'link/authenticate.c',
  'link/blocking_call.c',
  'link/cert_reload.c',
  'link/client_limits.c',
  'link/connect.c',
  'link/fd_poll.c',
  'link/link.c',
  'link/listener.c',
  'link/raft_tunnel.c',
  'link/stream_proxy.c',
  'link/stream_tunnel.c',
  link_with: client_library,
  dependencies: [proto, libuv, openssl],
)
net = declare_dependency(link_with: [net_library, client_library], dependencies: [proto, libuv, openssl])

exports = meson.current_source_dir() / 'client' / 'exports.map'
libwaka = shared_library('waka',
  link_whole: [proto_library, client_library],
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  dependencies: [glib, openssl, protobuf_c],
  version: meson.project_version(),
  install: true,
)
install_headers('arena.h', 'client.h', 'error.h', 'job_id.h', 'message.h', subdir: 'waka' / 'proto')
import('pkgconfig').generate(
  name: 'waka',
  description: 'Client library of the Waka batch scheduler',
  libraries: ['-L${libdir}', '-lwaka'],
  subdirs: 'waka',
  requires: [glib, protobuf_c],
)
