select * from {{ source('study', 'table_holds') }}
