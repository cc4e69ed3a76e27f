# The Grafana dashboard. The build writes it as JSON.
uid: pepr-lineage
title: pepr-lineage
schemaVersion: 39
time: { from: now-6h, to: now }
templating:
  list: [{ name: datasource, label: Data source, type: datasource, query: prometheus }]
panels:
  - id: 1
    type: timeseries
    title: Objects that have an application
    datasource: &datasource { type: prometheus, uid: "${datasource}" }
    gridPos: { x: 0, y: 0, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: percentunit, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: 1 - sum by (kind) (pepr_lineage_objects{root=~"none|unknown"}) / sum by (kind) (pepr_lineage_objects)
        legendFormat: "{{kind}}"
  - id: 2
    type: timeseries
    title: "Admissions by outcome (unowned: no Cozystack application)"
    datasource: *datasource
    gridPos: { x: 8, y: 0, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: reqps, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: sum by (outcome) (rate(pepr_lineage_admissions_total[$__rate_interval]))
        legendFormat: "{{outcome}}"
  - id: 3
    type: timeseries
    title: Admissions by kind
    datasource: *datasource
    gridPos: { x: 16, y: 0, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: reqps, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: sum by (kind) (rate(pepr_lineage_admissions_total[$__rate_interval]))
        legendFormat: "{{kind}}"
  - id: 4
    type: timeseries
    title: Unknown outcomes
    datasource: *datasource
    gridPos: { x: 0, y: 8, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: reqps, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: sum by (cause) (rate(pepr_lineage_unknown_total[$__rate_interval]))
        legendFormat: "{{cause}}"
  - id: 5
    type: timeseries
    title: Walk time
    datasource: *datasource
    gridPos: { x: 8, y: 8, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: s, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: histogram_quantile(0.5, sum by (le) (rate(pepr_lineage_walk_duration_seconds_bucket[$__rate_interval])))
        legendFormat: p50
      - refId: B
        expr: histogram_quantile(0.99, sum by (le) (rate(pepr_lineage_walk_duration_seconds_bucket[$__rate_interval])))
        legendFormat: p99
  - id: 6
    type: timeseries
    title: Cache lookups
    datasource: *datasource
    gridPos: { x: 16, y: 8, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: ops, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: sum by (result) (rate(pepr_lineage_cache_lookups_total[$__rate_interval]))
        legendFormat: "{{result}}"
  - id: 7
    type: timeseries
    title: Cached owners
    datasource: *datasource
    gridPos: { x: 0, y: 16, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: short, min: 0 }, overrides: [] }
    targets:
      - { refId: A, expr: pepr_lineage_cache_entries, legendFormat: "{{pod}}" }
  - id: 8
    type: timeseries
    title: API requests
    datasource: *datasource
    gridPos: { x: 8, y: 16, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: reqps, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: sum by (method, result) (rate(pepr_lineage_api_requests_total[$__rate_interval]))
        legendFormat: "{{method}} {{result}}"
  - id: 9
    type: timeseries
    title: Age of the definitions
    datasource: *datasource
    gridPos: { x: 16, y: 16, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: s, min: 0 }, overrides: [] }
    targets:
      - { refId: A, expr: pepr_lineage_definitions_age_seconds, legendFormat: "{{pod}}" }
  - id: 10
    type: timeseries
    title: Memory
    datasource: *datasource
    gridPos: { x: 0, y: 24, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: bytes, min: 0 }, overrides: [] }
    targets:
      - { refId: A, expr: pepr_lineage_resident_memory_bytes, legendFormat: "{{pod}}" }
  - id: 11
    type: timeseries
    title: Repairs
    datasource: *datasource
    gridPos: { x: 8, y: 24, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: ops, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: sum by (result) (rate(pepr_lineage_repairs_total[$__rate_interval]))
        legendFormat: "{{result}}"
  - id: 12
    type: timeseries
    title: Repair backlog
    datasource: *datasource
    gridPos: { x: 16, y: 24, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: short, min: 0 }, overrides: [] }
    targets:
      - { refId: A, expr: max(pepr_lineage_repair_backlog), legendFormat: objects }
  - id: 13
    type: timeseries
    title: Drifted objects
    datasource: *datasource
    gridPos: { x: 0, y: 32, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: short, min: 0 }, overrides: [] }
    targets:
      - { refId: A, expr: max(pepr_lineage_drifted_objects), legendFormat: objects }
  - id: 14
    type: timeseries
    title: "Shadow mode: new objects"
    datasource: *datasource
    gridPos: { x: 8, y: 32, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: ops, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: sum by (result) (rate(pepr_lineage_shadow_total[$__rate_interval]))
        legendFormat: "{{result}}"
  - id: 15
    type: timeseries
    title: "Shadow mode: agreement in the last hour"
    datasource: *datasource
    gridPos: { x: 16, y: 32, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: percentunit, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: (sum(increase(pepr_lineage_shadow_total{result="agree"}[1h])) or vector(0)) / sum(increase(pepr_lineage_shadow_total[1h]))
        legendFormat: agree
  - id: 16
    type: timeseries
    title: "Shadow mode: disagreements by kind"
    datasource: *datasource
    gridPos: { x: 0, y: 40, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: ops, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: sum by (kind, result) (rate(pepr_lineage_shadow_total{result!="agree"}[$__rate_interval]))
        legendFormat: "{{kind}} {{result}}"
  - id: 17
    type: timeseries
    title: Failed webhook calls
    datasource: *datasource
    gridPos: { x: 8, y: 40, w: 8, h: 8 }
    fieldConfig: { defaults: { unit: reqps, min: 0 }, overrides: [] }
    targets:
      - refId: A
        expr: sum by (name) (rate(apiserver_admission_webhook_rejection_count{name=~"pepr-lineage[.]pepr[.]dev|shadow[.]pepr-lineage[.]pepr[.]dev",error_type!="no_error"}[$__rate_interval]))
        legendFormat: "{{name}} refused"
      - refId: B
        expr: sum by (name) (rate(apiserver_admission_webhook_fail_open_count{name=~"pepr-lineage[.]pepr[.]dev|shadow[.]pepr-lineage[.]pepr[.]dev"}[$__rate_interval]))
        legendFormat: "{{name}} admitted"
