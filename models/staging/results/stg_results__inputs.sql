select * from {{ source('results', 'inputs') }}
