{{ statistics_rows('correlations', model.columns) }}
