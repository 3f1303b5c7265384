select * from {{ ref('int_boundary_sigmas') }}
