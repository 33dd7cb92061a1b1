# Example Prometheus rules for the metrics of schedulerd. Name this file under rule_files, scrape the address in the
# setting metrics.listen as the job "schedulerd", and fit the thresholds to your jobs.
groups:
  - name: schedulerd
    rules:
      - alert: SchedulerdDown
        expr: up{job="schedulerd"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "schedulerd on {{ $labels.instance }} does not answer"

      - alert: SchedulerdCannotStore
        expr: schedulerd_store_writable == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "schedulerd on {{ $labels.instance }} cannot write its store; schedctl status says why"

      - alert: SchedulerdJobFailing
        expr: schedulerd_job_consecutive_failures > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.scheduled_job }} is failing ({{ $value }} in a row); schedctl logs has its output"

      - alert: SchedulerdJobLate
        expr: schedulerd_job_last_lateness_seconds > 300
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.scheduled_job }} last started {{ $value | humanizeDuration }} late"

      - alert: SchedulerdJobLeftPaused
        expr: schedulerd_job_state{state="paused"}
        for: 1d
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.scheduled_job }} has been paused for a day"

      - alert: SchedulerdProblem
        expr: schedulerd_problems{kind=~"missed|stuck|overdue|invalid"} > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has {{ $labels.kind }} jobs; schedctl status names them"

      - alert: SchedulerdQueueFilling
        expr: schedulerd_pool_waiting > 0.8 * schedulerd_pool_queue_limit
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The queue of the pool {{ $labels.pool }} is nearly full"
