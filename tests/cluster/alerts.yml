# For `promtool test rules`: ten quiet minutes, then everything goes wrong.
rule_files: [../../ops/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="waka", instance="c"}', values: 1x9 0x20}
      - {series: 'waka_is_leader{cluster="x", instance="a"}', values: 1x19 0x10}
      - {series: 'waka_is_leader{cluster="x", instance="b"}', values: 0x30}
      - {series: 'waka_has_leader{cluster="x", instance="a"}', values: 1x19 0x10}
      - {series: 'waka_has_leader{cluster="x", instance="b"}', values: 1x19 0x10}
      - {series: 'waka_has_leader{cluster="x", instance="c"}', values: 1x9 stale}
      - {series: 'waka_replicas{cluster="x", instance="a"}', values: 3x30}
      - {series: 'waka_applied_index{cluster="x", instance="a"}', values: 50000+90000x30}
      - {series: 'waka_applied_index{cluster="x", instance="b"}', values: 0+90000x9 810000x20}
      - {series: 'waka_history_missing_entries{instance="b"}', values: 0x9 7x20}
      - {series: 'waka_clock_skew_seconds{instance="a"}', values: -0.4x9 -90x20}
      - {series: 'waka_disk_free_bytes{cluster="x", instance="a"}', values: 9e10x9 4e9x20}
      - {series: 'waka_disk_size_bytes{cluster="x", instance="a"}', values: 1e11x30}
      - {series: 'waka_certificate_expiry_timestamp_seconds{instance="a"}', values: 2592600x30}
      - {series: 'waka_nodes{cluster="x", instance="a", state="lost"}', values: 0x9 2x20}
      - {series: 'waka_scheduler_paused{cluster="x", instance="a"}', values: 0x9 1x20}
      - {series: 'waka_licence_report_expired{cluster="x", licence="cfd"}', values: 0x9 1x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 19m
        exp_samples:
          - {labels: '{alertname="WakaReplicaDown"}', value: 1}
          - {labels: '{alertname="WakaQuorumAtRisk"}', value: 1}
          - {labels: '{alertname="WakaReplicaLagging"}', value: 1}
          - {labels: '{alertname="WakaClockSkewed"}', value: 1}
          - {labels: '{alertname="WakaDiskLow"}', value: 1}
          - {labels: '{alertname="WakaCertificateExpiring"}', value: 1}
          - {labels: '{alertname="WakaNodesLost"}', value: 1}
          - {labels: '{alertname="WakaLicenceReportExpired"}', value: 1}
      - expr: count(ALERTS{alertname=~"WakaHistoryIncomplete|WakaSchedulerPaused", alertstate="firing"})
        eval_time: 26m
        exp_samples: [{labels: '{}', value: 2}]
    alert_rule_test:
      - alertname: WakaNoLeader
        eval_time: 22m
        exp_alerts:
          - exp_labels: {cluster: x, severity: critical}
            exp_annotations: {summary: "x has no leader, so it takes and starts no jobs"}
