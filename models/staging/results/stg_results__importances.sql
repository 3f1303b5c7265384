select * from {{ source('results', 'importances') }}
