models:
  - name: int_tracking_holds
    description: >
      Recordings whose tracks are dead, doubled or copied, or far in scale or clock from the procedure's others.
      With a `start_s` and `stop_s`, only that stretch is at fault.
  - name: int_log_end_holds
    description: Steps that depend on where the log begins or ends, where the log seems to hold only part of the work.
  - name: int_step_holds
    description: Annotated steps whose times, name or consensus cannot be trusted.
  - name: int_event_holds
    description: Counts and rates of events whose rows were lost, misspelt or timed in minutes.
  - name: int_holds
    description: >
      One row per reason that a case, a step or some metrics are kept out of verdicts, less the suspicions that
      `accept` lifts.
