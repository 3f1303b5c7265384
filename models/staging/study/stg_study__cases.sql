select * from {{ source('study', 'cases') }}
