select * from {{ ref('int_eeg_channels') }}
order by case_id, channel
