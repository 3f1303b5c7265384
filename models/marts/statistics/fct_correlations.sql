{{ config(materialized='view') }}

{{ typed_rows(ref('int_correlations')) }}
