unit_tests:
  - name: relative_power_needs_all_five_bands_and_any_power_half_the_segment
    model: int_eeg_channel_power
    given:
      - input: ref('int_eeg_channels')
        format: sql
        rows: select 'c1' as case_id, 'Cz' as channel, 'central' as region, 0 as scalp_x, 0 as scalp_y
      - input: ref('int_physiology_segments')
        rows:
          - case_id: c1
            step: five_bands
            eeg_observed_fraction: 0.5
            band_power:
              - &delta {channel: Cz, band: delta, power_uv2: 4}
              - {channel: Cz, band: theta, power_uv2: 1}
              - {channel: Cz, band: alpha, power_uv2: 1}
              - {channel: Cz, band: beta, power_uv2: 1}
              - {channel: Cz, band: gamma, power_uv2: 1}
          - {case_id: c1, step: one_band, eeg_observed_fraction: 1, band_power: [*delta]}
          - {case_id: c1, step: unobserved, eeg_observed_fraction: 0.4, band_power: [*delta]}
    expect:
      format: csv
      rows: |
        step,band,relative_power
        five_bands,delta,0.5
        five_bands,theta,0.125
        five_bands,alpha,0.125
        five_bands,beta,0.125
        five_bands,gamma,0.125
        one_band,delta,

  - name: a_gap_in_gaze_takes_counts_before_rates
    model: int_gaze_features
    given:
      - input: ref('int_physiology_segments')
        format: sql
        rows: |
          select
              *, 'c1' as case_id, 0 as start_s, 10 as stop_s, gaze_covered_fraction as gaze_observed_fraction,
              map {'fixation_count': 30, 'fixation_rate_per_s': 3} as gaze
          from (values ('whole', 1), ('gappy', 0.9), ('mostly_lost', 0.4), ('no_gaze', null))
              as segments (step, gaze_covered_fraction)
    expect:
      format: csv
      rows: |
        step,fixation_count,fixation_rate_per_s
        whole,30,3
        gappy,,3
        mostly_lost,,
