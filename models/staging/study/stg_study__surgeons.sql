select * from {{ source('study', 'surgeons') }}
