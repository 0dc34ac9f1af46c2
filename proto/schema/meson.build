schemas = files(
  'base.proto', 'cluster.proto', 'config.proto', 'entry.proto', 'history.proto', 'job.proto', 'node.proto',
  'policy.proto', 'queue.proto', 'reservation.proto', 'token.proto', 'waka.proto',
  'integrity.proto', 'trust.proto', 'recovery.proto', 'account.proto', 'maintenance.proto',
  'licence.proto', 'step.proto',
)

protoc = find_program('protoc-c')
fs = import('fs')
schema_sources = []
schema_headers = []
foreach schema : schemas
  generated = custom_target(
    input: schema,
    output: ['@BASENAME@.pb-c.c', '@BASENAME@.pb-c.h'],
    depend_files: schemas,
    install: true,
    install_dir: [false, get_option('includedir') / 'waka'],
    command: [protoc, '--proto_path', meson.current_source_dir(), '--c_out', '@OUTDIR@',
              fs.name(schema)],
  )
  schema_sources += generated[0]
  schema_headers += generated[1]
endforeach
schema_include = include_directories('.')

install_data(schemas, install_dir: get_option('datadir') / 'waka' / 'proto', install_tag: 'devel')
