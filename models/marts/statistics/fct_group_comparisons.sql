{{ statistics_rows('group_comparisons') }}
