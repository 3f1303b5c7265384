models:
  - name: fct_gaze_features
    description: One row per segment with tracked gaze.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_gaze_features_is_sound
          arguments: {grain: [case_id, step, start_s, stop_s]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - name: step
        data_type: varchar
        description: "The step, or whole_recording, which is all of the EEG or gaze file."
      - {name: start_s, data_type: double, description: "The segment's start (s)."}
      - {name: stop_s, data_type: double, description: "The segment's stop (s)."}
      - name: observed_fraction
        data_type: double
        description: "The share of the segment with an eye tracked (0 to 1); null without timestamps."
      - name: fixation_count
        data_type: bigint
        description: "Fixations, by the study's fixation filter (count); null if tracking was lost beyond blinks."
      - name: saccade_count
        data_type: bigint
        description: "Saccades, by the study's fixation filter (count); null if tracking was lost beyond blinks."
      - {name: fixation_rate_per_s, data_type: double, description: "Fixations over tracked time (1/s)."}
      - name: fixation_duration_mean_s
        data_type: double
        description: "Mean duration of a fixation, cut at the segment's edges (s)."
      - name: fixation_share
        data_type: double
        description: "The share of tracked time spent fixating (0 to 1)."
      - {name: saccade_rate_per_s, data_type: double, description: "Saccades over tracked time (1/s)."}
      - {name: saccade_duration_mean_s, data_type: double, description: "Mean duration of a saccade (s)."}
      - name: saccade_amplitude_mean_deg
        data_type: double
        description: "Mean angle between the gaze directions before and after a saccade (degrees)."
      - name: pupil_diameter_mean_mm
        data_type: double
        description: "The mean of the two pupils' mean diameters (mm)."
      - name: pupil_diameter_sd_mm
        data_type: double
        description: "The mean of the two pupils' standard deviations (mm)."
      - name: stationary_entropy_bits
        data_type: double
        description: "Entropy of the square bin that a fixation falls in (bits). It grows with the count of fixations."
      - name: transition_entropy_bits
        data_type: double
        description: "Entropy of the next fixation's bin, given this one's (bits)."
