select * from {{ ref('int_holds') }}
