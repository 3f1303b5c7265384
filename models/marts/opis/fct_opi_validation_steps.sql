{{ config(materialized='view') }}

select
    steps.*,
    cases.procedure,
    -- Nothing is relative to a nominal value of zero, and both methods leave such a step out, to stay paired.
    {%- for method in ['hard', 'expected'] %}
        100 * abs({{ method }}_mean - {{ method }}_nominal)
        / if(least(hard_nominal, expected_nominal) > 1e-9, {{ method }}_nominal, null) as {{ method }}_bias_pct,
        100 * {{ method }}_sd
        / if(least(hard_nominal, expected_nominal) > 1e-9, {{ method }}_nominal, null) as {{ method }}_sd_pct,
    {%- endfor %}
from {{ ref('stg_results__validation_steps') }} as steps
inner join (select case_id, procedure from {{ ref('dim_cases') }}) as cases using (case_id)
-- A row lasts only while its case, recording, segment and hard value are as they were in the run.
semi join {{ ref('fct_recordings') }} using (case_id)
inner join {{ ref('fct_opis') }} as opis using (case_id, step, start_s, stop_s, opi)
where abs(opis.hard_value - steps.hard_nominal) <= 1e-6 * (1 + opis.hard_value)
