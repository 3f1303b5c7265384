models:
  - name: int_annotation_marks
    description: >
      One row per annotation, with the instance that it was matched to, that instance's median boundaries, and
      whether enough annotators marked it for it to be kept.
  - name: int_boundary_sigmas
    description: >
      One row per procedure, step and boundary, with the annotators' sigma from the narrowest pool that has enough
      replicates.
  - name: int_annotations
    description: One row per annotation, with its offsets from the consensus and whether they are gross.
  - name: int_annotation_flags
    description: One row per mark that is gross, extra or missed.
  - name: int_case_segments
    description: >
      One row per instance of an annotated step, as the annotators' consensus, and per robot log's `whole_recording`
      and `active`. It reads no EEG or gaze, so that `opihouse check` can build the holds on it.
  - name: int_segments
    description: >
      The same rows, and the `whole_recording` of a case with only EEG or gaze, each with its boundaries' sigmas.
  - name: int_events
    description: One row per pedal press, and per row of `events` that no pedal column overrules.
  - name: int_event_logs
    description: >
      One row per case with rows in `events`. It says whether the log, or one event in it, is on another clock than
      the recording, and which events a pedal column logs too.
  - name: int_opi_work
    description: >
      One row per readable recording, and per annotated case that needs none, with all that its OPIs depend on.

  - name: int_opi_values
    description: >
      One row per OPI and segment or step total. Only a segment has `start_s`, and only a total has `instances`;
      a step with one instance has one row for both.
    config:
      materialized: cached
      meta: {work: int_opi_work, progress: OPIs}
    columns:
      - {name: work_key, data_type: uhugeint}
      - {name: case_id, data_type: varchar}
      - {name: step, data_type: varchar}
      - {name: start_s, data_type: double}
      - {name: stop_s, data_type: double}
      - {name: instances, data_type: integer}
      - {name: is_short, data_type: boolean}
      - {name: opi, data_type: varchar}
      - {name: hard_value, data_type: double}
      - {name: expected_value, data_type: double}
      - {name: boundary_sd, data_type: double}
      - {name: observed_fraction, data_type: double}
