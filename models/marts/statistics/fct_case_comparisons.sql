{{ statistics_rows('case_comparisons') }}
