select * from {{ source('results', 'curves') }}
