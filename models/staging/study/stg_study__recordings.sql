select
    * exclude (store_name, is_worth_retrying),
    store_name || '.parquet' as file
from {{ source('study', 'recordings') }}
