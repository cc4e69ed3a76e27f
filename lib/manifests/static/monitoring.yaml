apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: pepr-lineage
  namespace: pepr-system
spec:
  selector:
    matchLabels:
      pepr.dev/uuid: lineage
  endpoints:
    - port: https
      scheme: https
      path: /metrics
      tlsConfig:
        serverName: pepr-lineage.pepr-system.svc
        ca:
          secret:
            name: pepr-lineage-tls
            key: ca.crt
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: pepr-lineage
  namespace: pepr-system
spec:
  groups:
    # docs/troubleshooting.md has a row for each alert.
    - name: pepr-lineage
      rules:
        - alert: PeprLineageAdmissionDown
          expr: absent(up{job="pepr-lineage"} == 1)
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: No admission replica answers. With failurePolicy Fail, writes are refused. Run pepr-lineage doctor.
        # This and the next use the API server's counters, which see the calls that never reach the module.
        - alert: PeprLineageWritesRefused
          expr: sum by (name) (rate(apiserver_admission_webhook_rejection_count{name=~"pepr-lineage[.]pepr[.]dev|shadow[.]pepr-lineage[.]pepr[.]dev",error_type!="no_error"}[5m])) > 0
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: The API server refuses writes because its calls to {{ $labels.name }} fail. Run pepr-lineage doctor.
        - alert: PeprLineageFailingOpen
          expr: sum by (name) (rate(apiserver_admission_webhook_fail_open_count{name=~"pepr-lineage[.]pepr[.]dev|shadow[.]pepr-lineage[.]pepr[.]dev"}[5m])) > 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: The API server admits writes unchecked because its calls to {{ $labels.name }} fail. Run pepr-lineage doctor.
        - alert: PeprLineageCertificateExpiring
          # cert-manager renews it 30 days before its end.
          expr: min(pepr_lineage_certificate_expiry_timestamp_seconds > 0) - time() < 14 * 86400
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: The webhook's certificate has expired, or will within 14 days. Without a valid one, every call fails. Check the Certificate pepr-system/pepr-lineage.
        - alert: PeprLineageWatcherDown
          expr: absent(up{job="pepr-lineage-watcher"} == 1)
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: The watcher does not answer, so no label is repaired. Check the Deployment pepr-system/pepr-lineage-watcher.
        - alert: PeprLineageUnknownOutcomes
          expr: sum by (cause) (rate(pepr_lineage_unknown_total[5m])) > 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: Objects are admitted unlabelled; the cause is {{ $labels.cause }}. The admission log names each object and what to do.
        - alert: PeprLineageSlowWalks
          expr: histogram_quantile(0.99, sum by (le) (rate(pepr_lineage_walk_duration_seconds_bucket[5m]))) > 0.5
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: One admission in a hundred takes over half a second. Check the API server's latency.
        - alert: PeprLineageDefinitionsStale
          expr: max(pepr_lineage_definitions_age_seconds) > 60
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: The ApplicationDefinitions cannot be read, so tenant access is neither granted nor revoked. Run pepr-lineage doctor.
        - alert: PeprLineageHidingFailing
          expr: max(pepr_lineage_hiding_failures) > 0
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: A tenant may still read an object that its definition no longer shows. Run pepr-lineage doctor.
        - alert: PeprLineageWatchFailing
          expr: max by (kind) (pepr_lineage_failing_watches{job="pepr-lineage-watcher"}) > 0
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: The watcher cannot list or watch {{ $labels.kind }} objects, so it repairs and hides late or never. Run pepr-lineage doctor.
        - alert: PeprLineageRepairFailing
          expr: sum by (kind) (rate(pepr_lineage_repairs_total{result="failed"}[5m])) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Repairs of {{ $labels.kind }} objects keep failing. The watcher's log has the reason.
        - alert: PeprLineageRepairContested
          expr: sum by (kind) (increase(pepr_lineage_repairs_total{result="contested"}[30m])) > 0
          for: 0m
          labels: { severity: warning }
          annotations:
            summary: Another controller keeps undoing the repair of a {{ $labels.kind }}. See the Events with the reason LineageContested.
        - alert: PeprLineageBacklog
          expr: max(pepr_lineage_repair_backlog) > 5000
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: Over 5,000 objects wait for repair. Look for failing repairs, or raise LINEAGE_REPAIR_WRITES_PER_SECOND.
        - alert: PeprLineageDrift
          expr: max(pepr_lineage_drifted_objects) > 0
          for: 1h
          labels: { severity: info }
          annotations:
            summary: "{{ $value }} objects have application labels that disagree with their owners. Run pepr-lineage audit -A."
    # Requests by application and by inherited label, from kube-state-metrics. docs/cost.md has the queries.
    # `without` drops what names one object, or the replica of kube-state-metrics that reported it. It keeps the
    # inherited labels, whose names are the user's. `topk` takes each object from one replica, and each `max by` over
    # a metric merges the replicas.
    - name: pepr-lineage-requests
      # The guide's monthly queries count each sample as one minute.
      interval: 1m
      rules:
        # A Pod requests the larger of its containers' sum and its largest init container, plus sidecars and overhead.
        # No metric has the order of init containers, so sidecars are taken to start first.
        # `or` drops a series whose labels it already has, so each term has other labels than those before it.
        - record: pepr_lineage:requests_cpu_cores:sum
          expr: |-
            sum without (pod, uid, persistentvolumeclaim, job, instance, service, endpoint, container) (
              topk by (namespace, pod) (1, kube_pod_labels)
              * on (namespace, pod) group_left () sum by (namespace, pod) (
                max by (namespace, pod) (
                  sum by (namespace, pod) (max by (namespace, pod, container) (kube_pod_container_resource_requests{resource="cpu"}))
                  or (max by (namespace, pod, container) (kube_pod_init_container_resource_requests{resource="cpu"}) unless on (namespace, pod, container) kube_pod_init_container_info{restart_policy="Always"})
                )
                or (max by (namespace, pod, container) (kube_pod_init_container_resource_requests{resource="cpu"}) and on (namespace, pod, container) kube_pod_init_container_info{restart_policy="Always"})
                or label_replace(max by (namespace, pod) (kube_pod_overhead_cpu_cores), "part", "overhead", "", "")
              )
              unless on (namespace, pod) (kube_pod_status_phase{phase=~"Succeeded|Failed"} == 1)
              unless on (namespace, pod) (kube_pod_status_scheduled{condition="false"} == 1)
              unless on (namespace, pod) kube_pod_info{node=""}
            )
        # The same rule as for CPU.
        - record: pepr_lineage:requests_memory_bytes:sum
          expr: |-
            sum without (pod, uid, persistentvolumeclaim, job, instance, service, endpoint, container) (
              topk by (namespace, pod) (1, kube_pod_labels)
              * on (namespace, pod) group_left () sum by (namespace, pod) (
                max by (namespace, pod) (
                  sum by (namespace, pod) (max by (namespace, pod, container) (kube_pod_container_resource_requests{resource="memory"}))
                  or (max by (namespace, pod, container) (kube_pod_init_container_resource_requests{resource="memory"}) unless on (namespace, pod, container) kube_pod_init_container_info{restart_policy="Always"})
                )
                or (max by (namespace, pod, container) (kube_pod_init_container_resource_requests{resource="memory"}) and on (namespace, pod, container) kube_pod_init_container_info{restart_policy="Always"})
                or label_replace(max by (namespace, pod) (kube_pod_overhead_memory_bytes), "part", "overhead", "", "")
              )
              unless on (namespace, pod) (kube_pod_status_phase{phase=~"Succeeded|Failed"} == 1)
              unless on (namespace, pod) (kube_pod_status_scheduled{condition="false"} == 1)
              unless on (namespace, pod) kube_pod_info{node=""}
            )
        - record: pepr_lineage:requests_storage_bytes:sum
          expr: |-
            sum without (pod, uid, persistentvolumeclaim, job, instance, service, endpoint, container) (
              topk by (namespace, persistentvolumeclaim) (1, kube_persistentvolumeclaim_labels)
              * on (namespace, persistentvolumeclaim) group_left () max by (namespace, persistentvolumeclaim) (kube_persistentvolumeclaim_resource_requests_storage_bytes)
            )
