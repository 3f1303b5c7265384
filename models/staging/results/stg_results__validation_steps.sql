select * from {{ source('results', 'validation_steps') }}
