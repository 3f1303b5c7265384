{{ statistics_rows('rater_agreement') }}
