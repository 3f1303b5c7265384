seeds:
  - name: feature_sets
    description: One row per named set of features and metric in it.
