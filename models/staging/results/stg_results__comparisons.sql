select * from {{ source('results', 'comparisons') }}
