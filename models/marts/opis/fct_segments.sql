select * from {{ ref('int_segments') }}
