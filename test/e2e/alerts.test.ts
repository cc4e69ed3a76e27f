import fs from "node:fs";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { parseObjects } from "../harness/module.mjs";
import { cleanUp, ROOT } from "../harness/processes.mjs";
import { promtool, runPromtool } from "../harness/promtool.mjs";

const read = file => fs.readFileSync(path.join(ROOT, file), "utf8");
const COMPONENT = "dist/gitops/components/prometheus";
const { groups } = parseObjects(read(`${COMPONENT}/monitoring.yaml`)).find(
  ({ kind }) => kind === "PrometheusRule",
).spec;
const alerts = groups.flatMap(({ rules }) => rules.flatMap(({ alert }) => alert ?? []));

afterAll(cleanUp);

// Each series has a sample a minute, for 70 minutes.
const steady = value => `${value}+0x70`;
const RISING = "0+60x70";
const DAY = 86_400;

const UP = 'up{job="pepr-lineage",pod="a"}';
const WATCHER_UP = 'up{job="pepr-lineage-watcher"}';
const EXPIRY = 'pepr_lineage_certificate_expiry_timestamp_seconds{pod="a"}';
const FAST_WALKS = 'pepr_lineage_walk_duration_seconds_bucket{le="0.1"}';
const rejections = (name, type) => `apiserver_admission_webhook_rejection_count{name="${name}",error_type="${type}"}`;
const failedOpen = name => `apiserver_admission_webhook_fail_open_count{name="${name}"}`;

/** With what must not fire an alert: one replica down, a denial, another's webhook, and failures long past. */
const HEALTHY = {
  [UP]: steady(1),
  'up{job="pepr-lineage",pod="b"}': steady(0),
  [WATCHER_UP]: steady(1),
  [EXPIRY]: steady(29 * DAY),
  'pepr_lineage_certificate_expiry_timestamp_seconds{pod="b"}': steady(0),
  [rejections("pepr-lineage.pepr.dev", "no_error")]: RISING,
  [rejections("pepr-lineage.pepr.dev", "calling_webhook_error")]: steady(9),
  [rejections("pepr-other.pepr.dev", "calling_webhook_error")]: RISING,
  [failedOpen("pepr-lineage.pepr.dev")]: steady(9),
  [failedOpen("pepr-other.pepr.dev")]: RISING,
  'pepr_lineage_unknown_total{cause="timeout"}': steady(9),
  [FAST_WALKS]: RISING,
  'pepr_lineage_walk_duration_seconds_bucket{le="1"}': RISING,
  'pepr_lineage_walk_duration_seconds_bucket{le="+Inf"}': RISING,
  pepr_lineage_definitions_age_seconds: steady(5),
  'pepr_lineage_repairs_total{result="patched"}': RISING,
  pepr_lineage_repair_backlog: steady(100),
  pepr_lineage_drifted_objects: steady(0),
};

const FAULTS = [
  ["AdmissionDown", UP, steady(0)],
  ["HidingFailing", "pepr_lineage_hiding_failures", steady(1)],
  ["WatchFailing", 'pepr_lineage_failing_watches{job="pepr-lineage-watcher",kind="Secret"}', steady(1)],
  ["WatcherDown", WATCHER_UP, steady(0)],
  ["WritesRefused", rejections("pepr-lineage.pepr.dev", "calling_webhook_error"), RISING],
  ["FailingOpen", failedOpen("pepr-lineage.pepr.dev"), RISING],
  ["FailingOpen", failedOpen("shadow.pepr-lineage.pepr.dev"), RISING],
  ["CertificateExpiring", EXPIRY, steady(13 * DAY)],
  ["CertificateExpiring", EXPIRY, steady(1)],
  ["UnknownOutcomes", 'pepr_lineage_unknown_total{cause="timeout"}', RISING],
  ["SlowWalks", FAST_WALKS, steady(0)],
  ["DefinitionsStale", "pepr_lineage_definitions_age_seconds", RISING],
  ["RepairFailing", 'pepr_lineage_repairs_total{result="failed"}', RISING],
  ["RepairContested", 'pepr_lineage_repairs_total{result="contested"}', RISING],
  ["Backlog", "pepr_lineage_repair_backlog", steady(6000)],
  ["Drift", "pepr_lineage_drifted_objects", steady(1)],
].map(([name, series, values]) => [`PeprLineage${name}`, { [series]: values }]);

test("every alert has a fault here, and a row in the docs", () => {
  expect(new Set(FAULTS.map(([name]) => name))).toEqual(new Set(alerts));
  for (const name of alerts) expect(read("docs/troubleshooting.md")).toContain(`\`${name}\``);
});

test.skipIf(!promtool)("each fault fires its alert and no other, and a healthy install fires none", async () => {
  const scenario = (firing, changes) => ({
    interval: "1m",
    input_series: Object.entries({ ...HEALTHY, ...changes }).map(([series, values]) => ({ series, values })),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: "65m",
        exp_samples: firing.map(name => ({ labels: `{alertname="${name}"}`, value: 1 })),
      },
    ],
  });
  const tests = [scenario([], {}), ...FAULTS.map(([name, changes]) => scenario([name], changes))];
  const files = { "rules.json": { groups }, "tests.json": { rule_files: ["rules.json"], tests } };
  expect(await runPromtool(["test", "rules", "tests.json"], files)).toContain("SUCCESS");
});

test.skipIf(!promtool)("every query of the dashboard is valid PromQL", async () => {
  const rules = JSON.parse(read(`${COMPONENT}/pepr-lineage.json`))
    .panels.flatMap(({ targets }) => targets)
    .map(({ expr }, index) => ({ record: `query${index}`, expr: expr.replaceAll("$__rate_interval", "5m") }));
  const files = { "rules.json": { groups: [{ name: "dashboard", rules }] } };
  expect(await runPromtool(["check", "rules", "rules.json"], files)).toContain(`${rules.length} rules found`);
});
