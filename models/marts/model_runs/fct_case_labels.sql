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
union all
select for_case, 'fct_outcomes', name, text
-- The copy of case_id leaves something to unpivot in a study without outcomes.
from (select case_id as for_case, columns(*)::varchar from {{ ref('fct_outcomes') }})
unpivot (text for name in (columns(* exclude (for_case))))
where name != 'case_id'
union all
select case_id, 'fct_ratings', concat(metric, '@' || step), value::varchar
from {{ ref('int_rating_values') }}
order by all
