select * from {{ ref('int_rating_scales') }}
order by scale, domain
