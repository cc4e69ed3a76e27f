import { SHADOW_WEBHOOK, WEBHOOK } from "./webhooks";

const OURS = `name=~"${[WEBHOOK, SHADOW_WEBHOOK].join("|").replaceAll(".", "[.]")}"`;
/** The API server's counters. They see the calls that never reach the module. */
export const FAILED_CLOSED = `apiserver_admission_webhook_rejection_count{${OURS},error_type!="no_error"}`;
export const FAILED_OPEN = `apiserver_admission_webhook_fail_open_count{${OURS}}`;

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
    "No admission replica answers. With failurePolicy Fail, writes are refused. Run pepr-lineage doctor.",
  ),
  alert(
    "WritesRefused",
    "critical",
    "2m",
    `sum by (name) (rate(${FAILED_CLOSED}[5m])) > 0`,
    "The API server refuses writes because its calls to {{ $labels.name }} fail. Run pepr-lineage doctor.",
  ),
  alert(
    "FailingOpen",
    "warning",
    "10m",
    `sum by (name) (rate(${FAILED_OPEN}[5m])) > 0`,
    "The API server admits writes unchecked because its calls to {{ $labels.name }} fail. Run pepr-lineage doctor.",
  ),
  alert(
    "CertificateExpiring",
    "warning",
    "10m",
    // cert-manager renews it 30 days before its end.
    "min(pepr_lineage_certificate_expiry_timestamp_seconds > 0) - time() < 14 * 86400",
    "The webhook's certificate has expired, or will within 14 days. Without a valid one, every call fails. Check the Certificate pepr-system/pepr-lineage.",
  ),
  alert(
    "WatcherDown",
    "warning",
    "10m",
    'absent(up{job="pepr-lineage-watcher"} == 1)',
    "The watcher does not answer, so no label is repaired. Check the Deployment pepr-system/pepr-lineage-watcher.",
  ),
  alert(
    "UnknownOutcomes",
    "warning",
    "10m",
    "sum by (cause) (rate(pepr_lineage_unknown_total[5m])) > 0",
    "Objects are admitted unlabelled; the cause is {{ $labels.cause }}. The admission log names each object and what to do.",
  ),
  alert(
    "SlowWalks",
    "warning",
    "10m",
    "histogram_quantile(0.99, sum by (le) (rate(pepr_lineage_walk_duration_seconds_bucket[5m]))) > 0.5",
    "One admission in a hundred takes over half a second. Check the API server's latency.",
  ),
  alert(
    "DefinitionsStale",
    "critical",
    "2m",
    "max(pepr_lineage_definitions_age_seconds) > 60",
    "The ApplicationDefinitions cannot be read, so tenant access is neither granted nor revoked. Run pepr-lineage doctor.",
  ),
  alert(
    "HidingFailing",
    "critical",
    "2m",
    "max(pepr_lineage_hiding_failures) > 0",
    "A tenant may still read an object that its definition no longer shows. Run pepr-lineage doctor.",
  ),
  alert(
    "WatchFailing",
    "critical",
    "5m",
    'max by (kind) (pepr_lineage_failing_watches{job="pepr-lineage-watcher"}) > 0',
    "The watcher cannot list or watch {{ $labels.kind }} objects, so it repairs and hides late or never. Run pepr-lineage doctor.",
  ),
  alert(
    "RepairFailing",
    "warning",
    "15m",
    'sum by (kind) (rate(pepr_lineage_repairs_total{result="failed"}[5m])) > 0',
    "Repairs of {{ $labels.kind }} objects keep failing. The watcher's log has the reason.",
  ),
  alert(
    "RepairContested",
    "warning",
    "0m",
    'sum by (kind) (increase(pepr_lineage_repairs_total{result="contested"}[30m])) > 0',
    "Another controller keeps undoing the repair of a {{ $labels.kind }}. See the Events with the reason LineageContested.",
  ),
  alert(
    "Backlog",
    "warning",
    "30m",
    "max(pepr_lineage_repair_backlog) > 5000",
    "Over 5,000 objects wait for repair. Look for failing repairs, or raise LINEAGE_REPAIR_WRITES_PER_SECOND.",
  ),
  alert(
    "Drift",
    "info",
    "1h",
    "max(pepr_lineage_drifted_objects) > 0",
    "{{ $value }} objects have application labels that disagree with their owners. Run pepr-lineage audit -A.",
  ),
];
