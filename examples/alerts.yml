# Prometheus alert rules for `hostspread audit --format prometheus`, run every five minutes.
groups:
  - name: hostspread
    rules:
      - alert: PoolBelowQuorum
        expr: hostspread_pool_members_up < hostspread_pool_members_needed
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.pool }} in {{ $labels.project }} has too few members up: {{ $value }}"
      - alert: LoadBalancerDown
        expr: hostspread_balancer_up == 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.balancer }} in {{ $labels.project }} is in error or turned off"
      - alert: ServerDown
        expr: hostspread_findings{rule=~"server-.*|backend-down", severity!="info"} > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A server in {{ $labels.project }} does not serve: run hostspread audit"
      - alert: PoolOneHostFromOutage
        expr: >
          hostspread_pool_left_after_host_loss < hostspread_pool_members_needed
          and hostspread_pool_members > hostspread_pool_members_needed
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The loss of one host would take down {{ $labels.pool }} in {{ $labels.project }}"
      - alert: GroupPolicyUnmet
        expr: hostspread_group_hosts_against_policy > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.group }} in {{ $labels.project }} is against its policy: run hostspread repair"
      - alert: AuditNotTrusted
        expr: >
          hostspread_audit_complete == 0
          or time() - hostspread_audit_timestamp_seconds > 900
          or absent(hostspread_audit_timestamp_seconds)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The audit is partial, old or missing
