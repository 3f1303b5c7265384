select * from {{ ref('int_profiles') }}
