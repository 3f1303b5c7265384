select * from {{ ref('int_surgeons') }}
