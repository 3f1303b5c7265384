name: opihouse
profile: opihouse
require-dbt-version: ">=1.11.0,<1.12.0"

# A study's own models are mirrored here as a package. dbt would write compiled SQL over them on its model path.
packages-install-path: "{{ env_var('OPIHOUSE_STUDY', 'demo_study') }}/.opihouse/packages"
# `tests/` holds the Python tests.
test-paths: []

flags:
  send_anonymous_usage_stats: false
  # Without this, dbt warns of each own model that reads a mart.
  require_ref_prefers_node_package_to_root: true
  skip_nodes_if_on_run_start_fails: true

on-run-start: "{{ start_build() }}"
on-run-end: "{{ finish_build(results) }}"

models:
  opihouse:
    +materialized: table
    staging:
      +materialized: view
      results:
        +materialized: ephemeral

seeds:
  # The fast way reads from wherever the project stood when it was first parsed.
  +fast: false
