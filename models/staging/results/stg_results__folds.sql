select * from {{ source('results', 'folds') }}
