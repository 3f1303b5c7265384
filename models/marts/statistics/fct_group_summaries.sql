{{ statistics_rows('group_summaries', model.columns) }}
