models:
  - name: fct_kinematic_features
    description: >
      One row per segment and profile. `dim_metrics` defines each feature. A feature is NULL where it is
      undefined, or where a gap would distort it.
    config:
      contract: {enforced: true}
    data_tests:
      - unique_and_finite:
          name: fct_kinematic_features_is_sound
          arguments: {grain: [case_id, step, start_s, stop_s, profile]}
    columns:
      - {name: case_id, data_type: varchar, description: "The case."}
      - {name: step, data_type: varchar, description: "The step's name, active or whole_recording."}
      - {name: start_s, data_type: double, description: "When the segment starts (s)."}
      - {name: stop_s, data_type: double, description: "When the segment stops (s)."}
      - {name: profile, data_type: varchar, description: "The grid and filter; never pool two."}
      - name: observed_fraction
        data_type: double
        description: Share of the segment in which both hands were observed (0 to 1).
      - {name: duration_s, data_type: double, description: "Duration (s)."}
      - {name: speed_correlation, data_type: double, description: "Speed correlation (no unit)."}
      - {name: motion_synchrony, data_type: double, description: "Motion synchrony (no unit)."}
      - {name: bimanual_distance_mm, data_type: double, description: "Distance between hands (mm)."}
      - {name: bilateral_dwell_fraction, data_type: double, description: "Bilateral dwell (fraction)."}
      - {name: left_path_length_mm, data_type: double, description: "Path length, left hand (mm)."}
      - {name: left_path_efficiency, data_type: double, description: "Path efficiency, left hand (fraction)."}
      - {name: left_speed_mean_mm_s, data_type: double, description: "Mean speed, left hand (mm/s)."}
      - {name: left_speed_cv, data_type: double, description: "Speed variability, left hand (no unit)."}
      - {name: left_speed_p25_mm_s, data_type: double, description: "Lower-quartile speed, left hand (mm/s)."}
      - {name: left_dwell_fraction, data_type: double, description: "Dwell, left hand (fraction)."}
      - {name: left_peak_density_per_s, data_type: double, description: "Peak density, left hand (1/s)."}
      - {name: left_sharpness_per_s, data_type: double, description: "Sharpness, left hand (1/s)."}
      - {name: left_jerk_mean_mm_s3, data_type: double, description: "Mean jerk, left hand (mm/s^3)."}
      - {name: left_dimensionless_jerk, data_type: double, description: "Dimensionless jerk, left hand (s^-1/2)."}
      - {name: left_workspace_volume_mm3, data_type: double, description: "Workspace volume, left hand (mm^3)."}
      - {name: left_range_of_motion_mm, data_type: double, description: "Range of motion, left hand (mm)."}
      - {name: left_ldlj, data_type: double, description: "Log dimensionless jerk, left hand (no unit)."}
      - {name: left_sparc, data_type: double, description: "Spectral arc length, left hand (no unit)."}
      - {name: right_path_length_mm, data_type: double, description: "Path length, right hand (mm)."}
      - {name: right_path_efficiency, data_type: double, description: "Path efficiency, right hand (fraction)."}
      - {name: right_speed_mean_mm_s, data_type: double, description: "Mean speed, right hand (mm/s)."}
      - {name: right_speed_cv, data_type: double, description: "Speed variability, right hand (no unit)."}
      - {name: right_speed_p25_mm_s, data_type: double, description: "Lower-quartile speed, right hand (mm/s)."}
      - {name: right_dwell_fraction, data_type: double, description: "Dwell, right hand (fraction)."}
      - {name: right_peak_density_per_s, data_type: double, description: "Peak density, right hand (1/s)."}
      - {name: right_sharpness_per_s, data_type: double, description: "Sharpness, right hand (1/s)."}
      - {name: right_jerk_mean_mm_s3, data_type: double, description: "Mean jerk, right hand (mm/s^3)."}
      - {name: right_dimensionless_jerk, data_type: double, description: "Dimensionless jerk, right hand (s^-1/2)."}
      - {name: right_workspace_volume_mm3, data_type: double, description: "Workspace volume, right hand (mm^3)."}
      - {name: right_range_of_motion_mm, data_type: double, description: "Range of motion, right hand (mm)."}
      - {name: right_ldlj, data_type: double, description: "Log dimensionless jerk, right hand (no unit)."}
      - {name: right_sparc, data_type: double, description: "Spectral arc length, right hand (no unit)."}
