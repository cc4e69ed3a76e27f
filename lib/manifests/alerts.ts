const alert = (name: string, severity: string, duration: string, expr: string, summary: string): object => ({
  alert: `PeprLineage${name}`,
  expr,
  for: duration,
  labels: { severity },
  annotations: { summary },
});

/** docs/troubleshooting.md has a row for each. */
export const ALERTS = [
  alert(
    "AdmissionDown",
    "critical",
    "2m",
    'absent(up{job="pepr-lineage"} == 1)',
    "No admission replica answers. With failurePolicy Fail, writes are refused.",
  ),
  alert(
    "WatcherDown",
    "warning",
    "10m",
    'absent(up{job="pepr-lineage-watcher"} == 1)',
    "The watcher does not answer, so nothing is repaired.",
  ),
  alert(
    "UnknownOutcomes",
    "warning",
    "10m",
    "sum by (cause) (rate(pepr_lineage_unknown_total[5m])) > 0",
    "Objects are admitted unlabelled; the cause is {{ $labels.cause }}.",
  ),
  alert(
    "SlowWalks",
    "warning",
    "10m",
    "histogram_quantile(0.99, sum by (le) (rate(pepr_lineage_walk_duration_seconds_bucket[5m]))) > 0.5",
    "One admission in a hundred takes over half a second.",
  ),
  alert(
    "DefinitionsStale",
    "critical",
    "2m",
    "max(pepr_lineage_definitions_age_seconds) > 60",
    "The ApplicationDefinitions cannot be read, so tenant access is neither granted nor revoked.",
  ),
  alert(
    "RepairFailing",
    "warning",
    "15m",
    'sum by (kind) (rate(pepr_lineage_repairs_total{result="failed"}[5m])) > 0',
    "Repairs of {{ $labels.kind }} objects keep failing.",
  ),
  alert(
    "RepairContested",
    "warning",
    "0m",
    'sum by (kind) (increase(pepr_lineage_repairs_total{result="contested"}[30m])) > 0',
    "Another controller keeps undoing the repair of a {{ $labels.kind }}.",
  ),
  alert("Backlog", "warning", "30m", "max(pepr_lineage_repair_backlog) > 5000", "Repair does not keep up."),
  alert(
    "Drift",
    "info",
    "1h",
    "max(pepr_lineage_drifted_objects) > 0",
    "{{ $value }} objects have application labels that disagree with their owners.",
  ),
];
