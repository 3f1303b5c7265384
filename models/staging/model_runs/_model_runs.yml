models:
  - name: stg_results__model_runs
    description: >
      Every row of every table of the training runs in `results/`. `run_table` names the table, whose columns are
      listed in `opihouse/model_runs.py`; the other tables' columns are NULL.
