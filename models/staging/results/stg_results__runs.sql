select * from {{ source('results', 'runs') }}
