# Prometheus alert rules for Waka. Scrape every replica, in a job named `waka`.
# docs/admin/monitoring.md says what to do about each.
groups:
  - name: waka
    rules:
      - alert: WakaNoLeader
        expr: max by (cluster) (waka_is_leader) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.cluster }} has no leader, so it takes and starts no jobs"

      - alert: WakaReplicaDown
        expr: up{job="waka"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: WakaQuorumAtRisk
        expr: >
          sum by (cluster) (waka_has_leader)
          <= floor(max by (cluster) (waka_replicas > 2) / 2) + 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.cluster }} cannot lose another replica"

      # A difference of indexes would mostly measure the time between two scrapes.
      - alert: WakaReplicaLagging
        expr: >
          waka_applied_index
          < on (cluster) group_left max by (cluster) (waka_applied_index offset 2m)
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is more than two minutes behind"

      - alert: WakaHistoryIncomplete
        expr: waka_history_missing_entries > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot fetch some history, so its accounting log waits"

      - alert: WakaClockSkewed
        expr: abs(waka_clock_skew_seconds) > 5
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} disagrees with the cluster's time"

      - alert: WakaDiskLow
        expr: waka_disk_free_bytes < 2 * 2^30 or waka_disk_free_bytes / waka_disk_size_bytes < 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is running out of disk"

      - alert: WakaCertificateExpiring
        expr: waka_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} expires within 30 days"

      - alert: WakaAgentCertificateExpiring
        expr: min by (cluster) (waka_agent_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: "An agent of {{ $labels.cluster }} has a certificate that expires within 30 days"

      - alert: WakaNodesLost
        expr: max by (cluster) (waka_nodes{state="lost"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} has lost nodes: {{ $value }}"

      - alert: WakaSchedulerPaused
        expr: max by (cluster) (waka_scheduler_paused) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} starts no jobs: it is paused, restored or in test mode"

      - alert: WakaLicenceReportExpired
        expr: max by (cluster, licence) (waka_licence_report_expired) == 1
        labels: {severity: warning}
        annotations:
          summary: "Nothing reports the outside use of {{ $labels.licence }} any more"
