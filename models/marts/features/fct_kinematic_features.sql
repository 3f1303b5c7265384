select * from {{ ref('int_kinematic_features') }}
