sources:
  - name: results
    loader: opihouse.building.sources
    description: >
      The runs in `results/`, which training and `opihouse validate-opis` write. Each table stacks one Parquet file
      of every run, behind its `run_id`. `opihouse/model_runs.py` lists the columns of a training run.
    tables:
      - {name: runs, description: "One row per training run."}
      - {name: inputs, description: "One row per value that a run read, by which a build tells that it is stale."}
      - {name: scores, description: "One row per model, validation and score."}
      - {name: folds, description: "One row per fold and surgeon."}
      - {name: fold_scores, description: "One row per model, fold and score."}
      - {name: predictions, description: "One row per held-out prediction."}
      - {name: importances, description: "One row per model, method and feature."}
      - {name: curves, description: "One row per point of a curve."}
      - {name: comparisons, description: "One row per pair of models and score."}
      - name: validation_steps
        description: One row per step, OPI and pair of sigmas, in the latest validation run of each design.
