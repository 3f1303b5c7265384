select * from {{ source('study', 'outcomes') }}
