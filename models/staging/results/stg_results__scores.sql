select * from {{ source('results', 'scores') }}
