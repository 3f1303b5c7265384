select * from {{ source('results', 'predictions') }}
