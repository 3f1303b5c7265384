select * exclude (source_file, source_line) from {{ ref('stg_study__surgeons') }}
union all by name
select distinct surgeon_id
from {{ ref('stg_study__cases') }}
anti join {{ ref('stg_study__surgeons') }} using (surgeon_id)
where surgeon_id is not null
order by surgeon_id
