{{ statistics_rows('case_comparisons', model.columns) }}
