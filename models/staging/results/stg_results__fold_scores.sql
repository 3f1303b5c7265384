select * from {{ source('results', 'fold_scores') }}
