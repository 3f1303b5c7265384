{{ statistics_rows('group_comparisons', model.columns) }}
