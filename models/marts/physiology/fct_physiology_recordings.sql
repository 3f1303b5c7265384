select
    * exclude (channel_details, issues, store_name, observed_share),
    observed_share as observed_fraction
from {{ ref('stg_physiology__recordings') }}
where store_name is not null
order by case_id, signal
