{{ statistics_rows('group_summaries') }}
