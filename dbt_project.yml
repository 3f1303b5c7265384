name: opihouse
profile: opihouse
require-dbt-version: ">=1.11.0,<1.12.0"

# A study's own models are mirrored here as a package.
packages-install-path: "{{ env_var('OPIHOUSE_STUDY', 'demo_study') }}/.opihouse/packages"
test-paths: [macros/singular_tests]

flags:
  send_anonymous_usage_stats: false
  skip_nodes_if_on_run_start_fails: true

on-run-start: "{{ start_build() }}"
on-run-end: "{{ finish_build(results) }}"

models:
  opihouse:
    +materialized: table
    intermediate:
      statistics:
        +meta: {pure: true}

seeds:
  # The fast way reads from wherever the project stood when it was first parsed.
  +fast: false
