{{ config(materialized='view') }}

{{ typed_rows(ref('int_case_comparisons')) }}
