# promtool test rules tests/deploy/alerts.yml
# Each case has series that should fire and look-alikes that should not, and lists all that fires.
rule_files:
  - ../../deploy/prometheus/rules.yml
evaluation_interval: 1m

tests:
  - name: held-out accuracy fires on a fall, not on noise or a steadily hard domain
    interval: 1m
    input_series:
      - {series: 'hotroute_domain_accuracy{job="hotroute", domain="fell"}', values: 0.95x10 0.7x30}
      - {series: 'hotroute_domain_accuracy{job="hotroute", domain="tiny"}', values: 1x10 0.5x30}
      - {series: 'hotroute_domain_accuracy{job="hotroute", domain="hard"}', values: 0.6x40}
      - {series: 'hotroute_domain_accuracy_samples{job="hotroute", domain="fell"}', values: 20x40}
      - {series: 'hotroute_domain_accuracy_samples{job="hotroute", domain="tiny"}', values: 2x40}
      - {series: 'hotroute_domain_accuracy_samples{job="hotroute", domain="hard"}', values: 20x40}
    alert_rule_test:
      - {eval_time: 15m, alertname: HotrouteHeldOutAccuracyFell, exp_alerts: []}
      - eval_time: 25m
        alertname: HotrouteHeldOutAccuracyFell
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, domain: fell}
            exp_annotations:
              summary: Held-out accuracy of fell is over 15 points below the day's best.

  - name: refusals fire on enough held-out examples, and a language once no rebuild has come
    interval: 1m
    input_series:
      - {series: 'hotroute_held_out_refused{job="hotroute", router="deaf"}', values: 0.9x40}
      - {series: 'hotroute_held_out_refused{job="hotroute", router="tiny"}', values: 0.5x40}
      - {series: 'hotroute_held_out_refused{job="hotroute", router="wary"}', values: 0.25x40}
      - {series: 'hotroute_held_out_samples{job="hotroute", router="deaf"}', values: 80x40}
      - {series: 'hotroute_held_out_samples{job="hotroute", router="tiny"}', values: 2x40}
      - {series: 'hotroute_held_out_samples{job="hotroute", router="wary"}', values: 80x40}
      - {series: 'hotroute_unread_domains{job="hotroute", router="deaf"}', values: 3x40}
      - {series: 'hotroute_unread_domains{job="hotroute", router="rebuilt"}', values: 3x20 0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: HotrouteRefusesTooMuch
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, router: deaf}
            exp_annotations:
              summary: Over 40% of the held-out examples would be refused.
      - {eval_time: 15m, alertname: HotrouteLanguageNotRead, exp_alerts: []}
      - eval_time: 35m
        alertname: HotrouteLanguageNotRead
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, router: deaf}
            exp_annotations:
              summary: Some examples are in a language that the encoder does not read.

  - name: live accuracy fires on a fall or when never right, not on a few reports
    interval: 1m
    input_series:
      - series: hotroute_feedback_total{job="hotroute", domain="fell", outcome="correct"}
        values: 0+10x120 1206+6x80
      - series: hotroute_feedback_total{job="hotroute", domain="fell", outcome="wrong"}
        values: _x120 0+4x80
      - series: hotroute_feedback_total{job="hotroute", outcome="wrong"}
        values: 0+1x200
      - series: hotroute_feedback_total{job="hotroute", domain="hard", outcome="correct"}
        values: 0+6x200
      - series: hotroute_feedback_total{job="hotroute", domain="hard", outcome="wrong"}
        values: 0+4x200
      - series: hotroute_feedback_total{job="hotroute", domain="rare", outcome="wrong"}
        values: 0+0.1x200
    alert_rule_test:
      - eval_time: 185m
        alertname: HotrouteLiveAccuracyFell
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, domain: fell}
            exp_annotations: {summary: Feedback says that fell is often missed.}
          - exp_labels: {severity: warning, job: hotroute}
            exp_annotations: {summary: Feedback says that out of scope is often missed.}

  - name: traffic accuracy fires on a fall, not after a lucky start or when the sample ages out
    interval: 1m
    input_series:
      - {series: 'hotroute_traffic_accuracy{job="fell"}', values: 0.85x10 0.7x30}
      - {series: 'hotroute_traffic_accuracy_samples{job="fell"}', values: 100x41}
      - {series: 'hotroute_traffic_accuracy{job="lucky"}', values: 1x10 0.7x30}
      - {series: 'hotroute_traffic_accuracy_samples{job="lucky"}', values: 5x10 100x30}
      - {series: 'hotroute_traffic_accuracy{job="aged"}', values: 0.85x10 0.5x30}
      - {series: 'hotroute_traffic_accuracy_samples{job="aged"}', values: 100x10 4x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: HotrouteTrafficAccuracyFell, exp_alerts: []}
      - eval_time: 25m
        alertname: HotrouteTrafficAccuracyFell
        exp_alerts:
          - exp_labels: {severity: warning, job: fell}
            exp_annotations:
              summary: Accuracy on real traffic is over 10 points below its best of two weeks.

  - name: steady loss of traffic fires, and the moment of an erasure does not
    interval: 1m
    input_series:
      - {series: 'hotroute_traffic_dropped_total{job="hotroute", instance="a"}', values: 0+9x30}
      - {series: 'hotroute_traffic_dropped_total{job="hotroute", instance="b"}', values: 0x17 9x12}
    alert_rule_test:
      - eval_time: 20m
        alertname: HotrouteTrafficDropped
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, instance: a}
            exp_annotations: {summary: a cannot write the traffic log.}

  - name: a replica that is gone fires, and so does having none
    interval: 1m
    input_series:
      - {series: 'up{job="hotroute", instance="a"}', values: 1x10 stale}
      - {series: 'up{job="hotroute", instance="b"}', values: 0x10 stale}
    alert_rule_test:
      - eval_time: 8m
        alertname: HotrouteReplicaDown
        exp_alerts:
          - exp_labels: {severity: critical, job: hotroute, instance: b}
            exp_annotations: {summary: Prometheus cannot scrape b.}
      - eval_time: 20m
        alertname: HotrouteReplicaDown
        exp_alerts:
          - exp_labels: {severity: critical, job: hotroute}
            exp_annotations: {summary: Prometheus cannot scrape any replica.}

  - name: a cut-off replica lags, and one that trails steady writes does not
    interval: 1m
    input_series:
      - {series: 'hotroute_store_version{job="hotroute", instance="a"}', values: 5+10x10}
      - {series: 'hotroute_model_version{job="hotroute", instance="a"}', values: 4+10x10}
      - {series: 'hotroute_store_version{job="hotroute", instance="b"}', values: 5x10}
      - {series: 'hotroute_model_version{job="hotroute", instance="b"}', values: 5x10}
    alert_rule_test:
      - eval_time: 8m
        alertname: HotrouteReplicaLagging
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, instance: b}
            exp_annotations: {summary: b serves an old version.}

  - name: a failed load fires, then clears
    interval: 1m
    input_series:
      - {series: 'hotroute_model_load_failures_total{job="hotroute", instance="a"}', values: 0x3 1x30}
    alert_rule_test:
      - eval_time: 6m
        alertname: HotrouteModelLoadFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, instance: a}
            exp_annotations: {summary: a could not load a version.}
      - {eval_time: 20m, alertname: HotrouteModelLoadFailing, exp_alerts: []}

  - name: 5xx and 429 fire, and a client's mistakes and a starting replica do not
    interval: 1m
    input_series:
      - series: hotroute_requests_total{job="hotroute", route="/classify", status="200"}
        values: 0+100x40
      - series: hotroute_requests_total{job="hotroute", route="/classify", status="422"}
        values: 0+50x40
      - series: hotroute_requests_total{job="hotroute", route="/readyz", status="503"}
        values: 0+12x40
      - series: hotroute_requests_total{job="hotroute", route="/classify", status="500"}
        values: 0x20 0+5x20
      - series: hotroute_requests_total{job="hotroute", route="/classify", status="429"}
        values: 0x20 0+5x20
    alert_rule_test:
      - {eval_time: 20m, alertname: HotrouteErrors, exp_alerts: []}
      - {eval_time: 20m, alertname: HotrouteOverloaded, exp_alerts: []}
      - eval_time: 35m
        alertname: HotrouteErrors
        exp_alerts:
          - exp_labels: {severity: critical, job: hotroute}
            exp_annotations: {summary: Over 1% of requests get a 5xx.}
      - eval_time: 35m
        alertname: HotrouteOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute}
            exp_annotations: {summary: Over 1% of requests get a 429.}

  - name: slow classifying fires, and waiting for a job does not
    interval: 1m
    input_series:
      - series: hotroute_request_seconds_bucket{job="hotroute", route="/classify", le="0.1"}
        values: 0+100x20 2090+90x20
      - series: hotroute_request_seconds_bucket{job="hotroute", route="/classify", le="1"}
        values: 0+100x41
      - series: hotroute_request_seconds_bucket{job="hotroute", route="/classify", le="+Inf"}
        values: 0+100x41
      - series: hotroute_request_seconds_bucket{job="hotroute", route="/domains", le="+Inf"}
        values: 0+100x41
    alert_rule_test:
      - {eval_time: 20m, alertname: HotrouteSlow, exp_alerts: []}
      - eval_time: 38m
        alertname: HotrouteSlow
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute}
            exp_annotations: {summary: The 99th percentile of /classify is over 250 ms.}

  - name: an outage and a mismatch fire, and a restart of Redis does not
    interval: 1m
    input_series:
      - {series: 'hotroute_store_up{job="hotroute", instance="a"}', values: 1 1 1 1 0 1}
      - {series: 'hotroute_store_up{job="hotroute", instance="b"}', values: 1 0 0 0 0 0}
      - {series: 'hotroute_store_mismatch{job="hotroute", instance="a"}', values: 0 0 0 0 1 1}
      - {series: 'hotroute_store_mismatch{job="hotroute", instance="b"}', values: 0x5}
    alert_rule_test:
      - eval_time: 4m
        alertname: HotrouteStoreDown
        exp_alerts:
          - exp_labels: {severity: critical, job: hotroute, instance: b}
            exp_annotations: {summary: "b cannot reach the store, and refuses writes."}
      - eval_time: 4m
        alertname: HotrouteStoreMismatch
        exp_alerts:
          - exp_labels: {severity: critical, job: hotroute, instance: a}
            exp_annotations:
              summary: The store lost the history that a serves. Do not restart it yet.

  - name: a step back fires once for all replicas, and ends by itself
    interval: 1m
    input_series:
      - {series: 'hotroute_store_steps_back_total{job="hotroute", instance="a"}', values: 0 0 1x20}
      - {series: 'hotroute_store_steps_back_total{job="hotroute", instance="b"}', values: 0 0 1x20}
    alert_rule_test:
      - eval_time: 4m
        alertname: HotrouteStoreSteppedBack
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute}
            exp_annotations:
              summary: The store lost its newest versions, and replicas now serve what it holds.
      - {eval_time: 20m, alertname: HotrouteStoreSteppedBack, exp_alerts: []}

  - name: a stuck queue fires once for all replicas, and a rebuild may take longer
    interval: 1m
    input_series:
      - series: hotroute_queue_age_seconds{job="hotroute", instance="a", lane="ordered"}
        values: 0+60x70
      - series: hotroute_queue_age_seconds{job="hotroute", instance="b", lane="ordered"}
        values: 0+60x70
      - series: hotroute_queue_age_seconds{job="hotroute", instance="a", lane="background"}
        values: 0+60x70
    alert_rule_test:
      - eval_time: 10m
        alertname: HotrouteQueueStuck
        exp_alerts:
          - &ordered
            exp_labels: {severity: warning, job: hotroute, lane: ordered}
            exp_annotations: {summary: The oldest job of the ordered lane does not end.}
      - eval_time: 65m
        alertname: HotrouteQueueStuck
        exp_alerts:
          - *ordered
          - exp_labels: {severity: warning, job: hotroute, lane: background}
            exp_annotations: {summary: The oldest job of the background lane does not end.}

  - name: a first or a further failure fires, and an old one seen by a new replica does not
    interval: 1m
    input_series:
      - {series: 'hotroute_store_up{job="hotroute", instance="a"}', values: 1x30}
      - series: hotroute_jobs_total{job="hotroute", instance="a", kind="add", status="failed"}
        values: _x20 1x10
      - series: hotroute_jobs_total{job="hotroute", instance="a", kind="rebuild", status="failed"}
        values: 3x20 4x10
      - series: hotroute_jobs_total{job="hotroute", instance="a", kind="delete", status="failed"}
        values: 2x30
      - series: hotroute_jobs_total{job="hotroute", instance="b", kind="delete", status="failed"}
        values: _x20 2x10
    alert_rule_test:
      - {eval_time: 5m, alertname: HotrouteJobsFailing, exp_alerts: []}
      - eval_time: 25m
        alertname: HotrouteJobsFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, kind: add}
            exp_annotations: {summary: A job of kind add failed.}
          - exp_labels: {severity: warning, job: hotroute, kind: rebuild}
            exp_annotations: {summary: A job of kind rebuild failed.}

  - name: routers are judged apart
    interval: 1m
    input_series:
      - {series: 'hotroute_store_version{job="hotroute", instance="a"}', values: 90x40}
      - {series: 'hotroute_model_version{job="hotroute", instance="a"}', values: 90x40}
      - {series: 'hotroute_store_version{job="hotroute", instance="a", router="new"}', values: 2x40}
      - {series: 'hotroute_model_version{job="hotroute", instance="a", router="new"}', values: 2x40}
      - {series: 'hotroute_store_version{job="hotroute", instance="a", router="old"}', values: 5x40}
      - {series: 'hotroute_model_version{job="hotroute", instance="a", router="old"}', values: 4x40}
      - {series: 'hotroute_store_up{job="hotroute", instance="a"}', values: 1x40}
      - series: hotroute_jobs_total{job="hotroute", router="just-loaded", kind="add", status="failed"}
        values: _x25 3x15
      - {series: 'hotroute_router_evictions_total{job="hotroute", instance="a"}', values: 0+120x40}
      - {series: 'hotroute_router_evictions_total{job="hotroute", instance="b"}', values: 0+5x40}
    alert_rule_test:
      - eval_time: 30m
        alertname: HotrouteReplicaLagging
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, instance: a, router: old}
            exp_annotations: {summary: a serves an old version.}
      - {eval_time: 30m, alertname: HotrouteJobsFailing, exp_alerts: []}
      - eval_time: 30m
        alertname: HotrouteRoutersThrashing
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, instance: a}
            exp_annotations: {summary: a drops a router every second to stay within its memory.}

  - name: a language model's alerts fire on lasting faults, not on few audits or a rare failure
    interval: 1m
    input_series:
      - {series: 'hotroute_llm_error{job="hotroute", router="over"}', values: 0.08x40}
      - {series: 'hotroute_llm_max_error{job="hotroute", router="over"}', values: 0.05x40}
      - {series: 'hotroute_llm_audits{job="hotroute", router="over"}', values: 200x40}
      - {series: 'hotroute_llm_audits_missing{job="hotroute", router="over"}', values: 0x40}
      - {series: 'hotroute_llm_error{job="hotroute", router="few"}', values: 0.2x40}
      - {series: 'hotroute_llm_max_error{job="hotroute", router="few"}', values: 0.05x40}
      - {series: 'hotroute_llm_audits{job="hotroute", router="few"}', values: 10x40}
      - {series: 'hotroute_llm_audits_missing{job="hotroute", router="few"}', values: 0x5 1x3 0x30}
      - {series: 'hotroute_llm_error{job="hotroute", router="within"}', values: 0.04x40}
      - {series: 'hotroute_llm_max_error{job="hotroute", router="within"}', values: 0.05x40}
      - {series: 'hotroute_llm_audits{job="hotroute", router="within"}', values: 200x40}
      - {series: 'hotroute_llm_audits_missing{job="hotroute", router="within"}', values: 1x40}
      - {series: 'hotroute_llm_calls_total{job="failing", outcome="answered"}', values: 0+10x40}
      - {series: 'hotroute_llm_calls_total{job="failing", outcome="timeout"}', values: 0+5x40}
      - {series: 'hotroute_llm_calls_total{job="hotroute", outcome="answered"}', values: 0+100x40}
      - {series: 'hotroute_llm_calls_total{job="hotroute", outcome="timeout"}', values: 0+1x40}
    alert_rule_test:
      - {eval_time: 10m, alertname: HotrouteLlmErrorOverBound, exp_alerts: []}
      - eval_time: 20m
        alertname: HotrouteLlmErrorOverBound
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, router: over}
            exp_annotations:
              summary: More local answers differ from the language model's than the bound allows.
      - eval_time: 20m
        alertname: HotrouteLlmAuditsMissing
        exp_alerts:
          - exp_labels: {severity: warning, job: hotroute, router: within}
            exp_annotations: {summary: "Audits do not come back, so every request is deferred."}
      - eval_time: 20m
        alertname: HotrouteLlmCallsFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: failing}
            exp_annotations: {summary: Over 10% of the calls to the language model give no answer.}
