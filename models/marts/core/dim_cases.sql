select * from {{ ref('int_cases') }}
