models:
  - name: stg_validation__steps
    description: One row per step, OPI and pair of sigmas in the latest validation run of each design.
