# Prometheus rules for a job named hallmark that scrapes the private listener. docs/reference/monitoring.md says what to do for each.
groups:
  - name: hallmark
    rules:
      - alert: HallmarkDown
        expr: up{job="hallmark"} == 0 or absent(up{job="hallmark"})
        for: 2m
        labels: { severity: page }
        annotations: { summary: A replica does not answer. }

      - alert: HallmarkDatabaseAway
        expr: hallmark_database_silence_seconds > 30
        for: 1m
        labels: { severity: page }
        annotations: { summary: A replica cannot use the database. }

      - alert: HallmarkDatabaseRestored
        expr: time() - max(hallmark_last_restore_timestamp_seconds > 0) < 3600
        labels: { severity: page }
        annotations: { summary: "The database was restored, or a failover may have lost commits. Revocations may be lost." }

      - alert: HallmarkCannotSign
        expr: hallmark_signing_failing > 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: A replica cannot sign in the HSM. Apps get no new token from it. }

      - alert: HallmarkInOutageGrace
        expr: delta(hallmark_outage_grace_checks[2m]) > 0
        labels: { severity: page }
        annotations: { summary: A replica checks tokens without the database and may miss a revocation. }

      - alert: HallmarkClockOff
        expr: hallmark_clock_offset_seconds != 0
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: A replica's clock disagrees with the time that the database records. }

      - alert: HallmarkFailing
        expr: >
          sum(rate(hallmark_responses_total{status=~"5..", route!~".*(register|device-check|readyz|servingz).*"}[5m]))
          / sum(rate(hallmark_responses_total[5m])) > 0.01
        for: 5m
        labels: { severity: page }
        annotations: { summary: Over 1% of requests get no decision. }

      - alert: HallmarkSlow
        expr: >
          histogram_quantile(0.99,
            sum by (le) (rate(hallmark_response_seconds_bucket{route=~"/v1/(check|verify)/.*"}[5m]))) > 0.25
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: One guarded request in a hundred waits over 250 ms. }

      - alert: HallmarkRefusingMany
        expr: >
          sum by (guard) (rate(hallmark_decisions_total{mode="enforce", outcome!~"valid|token_expired"}[15m]))
          / sum by (guard) (rate(hallmark_decisions_total[15m])) > 0.1
          and sum by (guard) (increase(hallmark_decisions_total[15m])) > 100
        for: 15m
        labels: { severity: page }
        annotations: { summary: A guard refuses over 10% of requests. }

      - alert: HallmarkGuardMisconfigured
        expr: >
          sum(increase(hallmark_decisions_total{event="check", mode!="observe", outcome=~"not_found|unauthorized"}[5m])) > 10
          or sum(increase(hallmark_responses_total{route=~"/v1/verify.*", status=~"401|404"}[5m])) > 10
        for: 5m
        labels: { severity: page }
        annotations: { summary: A proxy or a backend has a wrong guard name or key. }

      - alert: HallmarkKeysBeingReplaced
        expr: >
          sum by (platform) (rate(hallmark_decisions_total{event="renew", outcome=~"unknown_instance|bad_signature|proof_invalid"}[15m]))
          / sum by (platform) (rate(hallmark_decisions_total{event="renew"}[15m])) > 0.05
          and sum by (platform) (increase(hallmark_decisions_total{event="renew"}[15m])) > 100
        for: 10m
        labels: { severity: page }
        annotations: { summary: Over 5% of one platform's renewals are told to attest a new key. }

      - alert: HallmarkEnrolmentSurge
        expr: sum(rate(hallmark_enrolments_total{platform!="android"}[5m])) > 80
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: Enrolments are near the 100 a second at which Apple may throttle. }

      - alert: HallmarkAppleRefusing
        expr: >
          sum(rate(hallmark_apple_failures_total{cause!="bad_device_token"}[30m]))
          / sum(rate(hallmark_apple_calls_total[30m])) > 0.5
        for: 30m
        labels: { severity: ticket }
        annotations: { summary: Most calls to Apple fail. }

      - alert: HallmarkStatusListStale
        expr: >
          hallmark_status_list_age_seconds > 3 * 86400
          or hallmark_status_list_age_seconds > 0 and hallmark_status_list_entries == 0
        for: 30m
        labels: { severity: ticket }
        annotations: { summary: Google's status list is missing or over three days old. }

      - alert: HallmarkDevicesFailing
        expr: >
          sum by (stage, os) (rate(hallmark_device_events_total{outcome="failed", stage=~"attest|assert"}[1h]))
          / sum by (stage, os) (rate(hallmark_device_events_total[1h])) > 0.2
          and sum by (stage, os) (increase(hallmark_device_events_total[1h])) > 100
        for: 30m
        labels: { severity: ticket }
        annotations: { summary: App Attest fails on over 20% of tries on one OS. }

      - record: hallmark:unsupported_share
        expr: >
          (sum(rate(hallmark_device_reports_total{app_attest="unsupported"}[30m])) or vector(0))
          / sum(rate(hallmark_device_reports_total[30m]))

      - alert: HallmarkUnsupportedShareRose
        expr: >
          hallmark:unsupported_share > 2 * avg_over_time((hallmark:unsupported_share >= 0)[1d:5m] offset 1h) + 0.02
          and sum(increase(hallmark_device_reports_total[30m])) > 100
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: The share of phones that claim to have no App Attest has doubled. }
