{{ statistics_rows('correlations') }}
