{{ statistics_rows('rater_agreement', model.columns) }}
