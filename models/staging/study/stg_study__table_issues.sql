select * from {{ source('study', 'table_issues') }}
