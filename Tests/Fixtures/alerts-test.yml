# For `promtool test rules`. Each alert stays quiet for three hours of health, and fires once its fault has lasted.
rule_files: [../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="hallmark"}', values: 1x180 0x120 }
      - { series: hallmark_database_silence_seconds, values: 0x180 60+60x120 }
      - { series: 'hallmark_responses_total{route="/v1/apple/renew", status="200"}', values: 0+1000x300 }
      - { series: 'hallmark_responses_total{route="/v1/apple/renew", status="503"}', values: 0+1x180 200+50x120 }
      - { series: 'hallmark_response_seconds_bucket{route="/v1/check/{guard}", le="0.01"}', values: 0+1000x180 180000x120 }
      - { series: 'hallmark_response_seconds_bucket{route="/v1/check/{guard}", le="1.0"}', values: 0+1000x300 }
      - { series: 'hallmark_response_seconds_bucket{route="/v1/check/{guard}", le="+Inf"}', values: 0+1000x300 }
      - { series: 'hallmark_decisions_total{event="check", guard="api", mode="enforce", outcome="valid"}', values: 0+100x300 }
      - { series: 'hallmark_decisions_total{event="check", guard="api", mode="enforce", outcome="revoked"}', values: 0+1x180 200+50x120 }
      - { series: 'hallmark_decisions_total{event="renew", outcome="granted"}', values: 0+100x300 }
      - { series: 'hallmark_decisions_total{event="renew", outcome="unknown_instance"}', values: 0+1x180 200+50x120 }
      - { series: hallmark_enrolments_total, values: 0+60x180 11000+6000x120 }
      - { series: 'hallmark_apple_calls_total{call="attestationData", status="404"}', values: 0+10x300 }
      - { series: 'hallmark_apple_calls_total{call="query_two_bits", status="400"}', values: 0+101x180 18300+150x120 }
      - { series: 'hallmark_apple_failures_total{call="query_two_bits", cause="bad_device_token"}', values: 0+100x180 18000x120 }
      - { series: 'hallmark_apple_failures_total{call="query_two_bits", cause="credentials"}', values: 0+1x180 200+150x120 }
      - { series: hallmark_signing_failing, values: 0x180 1x120 }
      - { series: hallmark_outage_grace_checks, values: 0x180 100+100x120 }
      - { series: hallmark_status_list_age_seconds, values: 248400+60x300 }
      - { series: hallmark_status_list_entries, values: 1700x300 }
      - { series: hallmark_last_restore_timestamp_seconds, values: 0x180 10860x120 }
      - { series: hallmark_clock_offset_seconds, values: 0x180 7200x120 }
      - { series: 'hallmark_device_events_total{stage="attest", outcome="succeeded", os="iOS 26"}', values: 0+100x300 }
      - { series: 'hallmark_device_events_total{stage="attest", outcome="failed", os="iOS 26"}', values: 0+1x180 200+90x120 }
      - { series: 'hallmark_device_reports_total{app_attest="supported"}', values: 0+100x300 }
      - { series: 'hallmark_device_reports_total{app_attest="unsupported"}', values: 0+3x180 550+20x120 }
    promql_expr_test:
      - { expr: 'count(count_over_time(ALERTS[3h]))', eval_time: 3h, exp_samples: [] }
      - expr: count(count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[2h])))
        eval_time: 5h
        exp_samples: [{ value: 15 }]

  # A target that has left service discovery has no series at all.
  - interval: 1m
    input_series:
      - { series: 'up{job="hallmark"}', values: 1x10 stale }
    promql_expr_test:
      - { expr: 'count(ALERTS{alertname="HallmarkDown"})', eval_time: 10m, exp_samples: [] }
      - { expr: 'count(ALERTS{alertname="HallmarkDown", alertstate="firing"})', eval_time: 20m, exp_samples: [{ value: 1 }] }

  # One replica has never had its status list. The other needs none.
  - interval: 1m
    input_series:
      - { series: 'hallmark_status_list_age_seconds{instance="android"}', values: 0+60x60 }
      - { series: 'hallmark_status_list_entries{instance="android"}', values: 0x60 }
      - { series: 'hallmark_status_list_age_seconds{instance="apple"}', values: 0x60 }
      - { series: 'hallmark_status_list_entries{instance="apple"}', values: 0x60 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="HallmarkStatusListStale", alertstate="firing"})
        eval_time: 40m
        exp_samples: [{ labels: '{instance="android"}', value: 1 }]

  # Android is a small share of renewals, and all of its keys are failing. Its enrolments do not count toward Apple's rate.
  - interval: 1m
    input_series:
      - { series: 'hallmark_decisions_total{event="renew", outcome="granted"}', values: 0+1000x60 }
      - { series: 'hallmark_decisions_total{event="renew", outcome="unknown_instance", platform="android"}', values: 0+20x60 }
      - { series: 'hallmark_enrolments_total{platform="android"}', values: 0+9000x60 }
    promql_expr_test:
      - expr: count by (alertname, platform) (ALERTS{alertname=~"HallmarkKeysBeingReplaced|HallmarkEnrolmentSurge"})
        eval_time: 40m
        exp_samples: [{ labels: '{alertname="HallmarkKeysBeingReplaced", platform="android"}', value: 1 }]
