{{ config(materialized='view') }}

{{ typed_rows(ref('int_group_summaries')) }}
