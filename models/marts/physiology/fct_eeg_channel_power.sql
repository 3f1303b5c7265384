{{ config(materialized='view') }}

select * from {{ ref('int_eeg_channel_power') }}
