with case_columns as (
    select case_id, name, text
    from (select columns(*)::varchar from {{ ref('dim_cases') }})
    unpivot (text for name in (columns(* exclude (case_id, left_out_reason))))
),

surgeon_columns as (
    select surgeon_id, name, text
    from (select columns(*)::varchar from {{ ref('dim_surgeons') }})
    unpivot (text for name in (columns(* exclude (surgeon_id))))
)

select case_id, 'dim_cases' as source, name, text from case_columns
union all
select case_id, 'dim_surgeons', name, text
from surgeon_columns
inner join (select case_id, surgeon_id from {{ ref('dim_cases') }}) using (surgeon_id)
order by all
