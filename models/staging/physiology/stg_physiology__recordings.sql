select * exclude (is_worth_retrying) from {{ source('physiology', 'recordings') }}
