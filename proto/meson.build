subdir('schema')

proto_library = static_library('proto',
  schema_sources, schema_headers,
  'arena.c', 'error.c', 'job_id.c', 'job_names.c', 'message.c', 'message_block.c',
  'message_copy.c', 'message_nesting.c', 'trust/revocation.c', 'version.c',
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
  'frame.c', 'client/client.c', 'client/servers.c', 'transport/wire.c', 'transport/socket.c',
  'client/tcp.c', 'transport/wire_tls.c', 'trust/roots.c', 'trust/tls.c', 'trust/token.c',
  dependencies: [proto, openssl],
)
net_library = static_library('net',
  'log.c', 'settings.c',
  'link/allowance.c', 'link/strangers.c',
  'link/admission.c', 'link/connect.c', 'link/errand.c', 'link/link.c', 'link/listener.c',
  'link/gateway.c', 'link/relay.c', 'link/renewal.c', 'link/review.c', 'link/watch.c',
  'link/lobby.c', 'trust/authority.c', 'trust/credentials.c', 'trust/users.c',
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
