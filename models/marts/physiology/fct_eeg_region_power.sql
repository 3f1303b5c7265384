select * from {{ ref('int_eeg_region_power') }}
order by case_id, start_s, stop_s, step, region, band
