# One Prometheus job is one hotroute store. docs/operations.md says what to do about each alert.
# An alert about one router has its label. Those of `default` have none.
groups:
  - name: hotroute-accuracy
    rules:
      - record: domain:hotroute_feedback:increase1h
        expr: sum by (job, router, domain) (increase(hotroute_feedback_total[1h]))

      # The `or` gives 0 for a domain that was never right, where the ratio would be absent.
      - record: domain:hotroute_live_accuracy:ratio1h
        expr: |
          (
            sum by (job, router, domain) (increase(hotroute_feedback_total{outcome="correct"}[1h]))
            or 0 * domain:hotroute_feedback:increase1h
          ) / (domain:hotroute_feedback:increase1h > 0)

      - alert: HotrouteHeldOutAccuracyFell
        expr: |
          max by (job, router, domain) (max_over_time(hotroute_domain_accuracy[1d]))
            - min by (job, router, domain) (hotroute_domain_accuracy) > 0.15
          and min by (job, router, domain) (hotroute_domain_accuracy_samples) >= 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Held-out accuracy of {{ $labels.domain }} is over 15 points below the day's best.

      - alert: HotrouteRefusesTooMuch
        expr: |
          max by (job, router) (hotroute_held_out_refused and hotroute_held_out_samples >= 20) > 0.4
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 40% of the held-out examples would be refused.

      - alert: HotrouteLanguageNotRead
        expr: max by (job, router) (hotroute_unread_domains) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Some examples are in a language that the encoder does not read.

      - alert: HotrouteLiveAccuracyFell
        expr: |
          (
            domain:hotroute_live_accuracy:ratio1h < 0.5
            or domain:hotroute_live_accuracy:ratio1h + 0.15 <
              sum by (job, router, domain) (increase(hotroute_feedback_total{outcome="correct"}[7d] offset 1h))
              / sum by (job, router, domain) (increase(hotroute_feedback_total[7d] offset 1h))
          )
          and domain:hotroute_feedback:increase1h >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Feedback says that {{ or $labels.domain "out of scope" }} is often missed.

      # Every replica reports the store's figure. One that rests on few samples is left out.
      - record: job:hotroute_traffic_accuracy:settled
        expr: max by (job, router) (hotroute_traffic_accuracy and hotroute_traffic_accuracy_samples >= 50)

      - alert: HotrouteTrafficAccuracyFell
        expr: |
          max_over_time(job:hotroute_traffic_accuracy:settled[14d])
            - job:hotroute_traffic_accuracy:settled > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Accuracy on real traffic is over 10 points below its best of two weeks.

      - alert: HotrouteTrafficDropped
        expr: increase(hotroute_traffic_dropped_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write the traffic log."

  - name: hotroute-llm
    rules:
      # Every replica reports the store's figures. An estimate from few audits is left out.
      - alert: HotrouteLlmErrorOverBound
        expr: |
          max by (job, router) (hotroute_llm_error > hotroute_llm_max_error and hotroute_llm_audits >= 50)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More local answers differ from the language model's than the bound allows.

      - alert: HotrouteLlmAuditsMissing
        expr: max by (job, router) (hotroute_llm_audits_missing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Audits do not come back, so every request is deferred.

      - alert: HotrouteLlmCallsFailing
        expr: |
          sum by (job) (rate(hotroute_llm_calls_total{outcome!="answered"}[5m]))
            / sum by (job) (rate(hotroute_llm_calls_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of the calls to the language model give no answer.

  - name: hotroute-serving
    rules:
      - alert: HotrouteReplicaDown
        expr: up{job="hotroute"} == 0 or absent(up{job="hotroute"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot scrape {{ or $labels.instance "any replica" }}.

      # Against the store of a minute ago: under steady writes a replica is always a little behind.
      - alert: HotrouteReplicaLagging
        expr: |
          hotroute_model_version
            < on (job, router) group_left max by (job, router) (hotroute_store_version offset 1m)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} serves an old version."

      - alert: HotrouteModelLoadFailing
        expr: increase(hotroute_model_load_failures_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not load a version."

      - alert: HotrouteErrors
        expr: |
          sum by (job) (rate(hotroute_requests_total{status=~"5..", route!="/readyz"}[5m]))
            / sum by (job) (rate(hotroute_requests_total{route!~"/healthz|/readyz|/metrics"}[5m]))
            > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests get a 5xx.

      - alert: HotrouteOverloaded
        expr: |
          sum by (job, router) (rate(hotroute_requests_total{status="429"}[5m]))
            / sum by (job, router) (rate(hotroute_requests_total{route!~"/healthz|/readyz|/metrics"}[5m]))
            > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of requests get a 429.

      - alert: HotrouteSlow
        expr: |
          histogram_quantile(0.99,
            sum by (job, le) (rate(hotroute_request_seconds_bucket{route="/classify"}[5m]))
          ) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The 99th percentile of /classify is over 250 ms.

      - alert: HotrouteRoutersThrashing
        expr: rate(hotroute_router_evictions_total[10m]) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} drops a router every second to stay within its memory."

  - name: hotroute-store
    rules:
      - alert: HotrouteStoreDown
        expr: hotroute_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the store, and refuses writes."

      - alert: HotrouteStoreMismatch
        expr: hotroute_store_mismatch == 1
        labels: {severity: critical}
        annotations:
          summary: The store lost the history that {{ $labels.instance }} serves. Do not restart it yet.

      - alert: HotrouteStoreSteppedBack
        expr: max by (job) (increase(hotroute_store_steps_back_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The store lost its newest versions, and replicas now serve what it holds.

      - alert: HotrouteQueueStuck
        expr: |
          max by (job, router, lane) (hotroute_queue_age_seconds{lane="ordered"}) > 300
          or max by (job, router, lane) (hotroute_queue_age_seconds{lane="background"}) > 3600
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The oldest job of the {{ $labels.lane }} lane does not end.

      # Every replica reports the store's counts, hence max. The `or` catches a kind's first
      # failure, whose series starts at 1 and so shows no increase.
      - alert: HotrouteJobsFailing
        expr: |
          max by (job, router, kind) (increase(hotroute_jobs_total{status="failed"}[15m])) > 0
          or (
            max by (job, router, kind) (hotroute_jobs_total{status="failed"}) > 0
            unless max by (job, router, kind) (hotroute_jobs_total{status="failed"} offset 15m)
            and on (job, router) (
              hotroute_store_up offset 15m == 1 or hotroute_queue_depth{router!=""} offset 15m
            )
          )
        labels: {severity: warning}
        annotations:
          summary: A job of kind {{ $labels.kind }} failed.
