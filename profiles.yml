opihouse:
  target: study
  outputs:
    study:
      type: duckdb
      # Private to the build; a hook publishes the marts as warehouse.duckdb.
      path: "{{ env_var('OPIHOUSE_STUDY', 'demo_study') }}/.opihouse/work.duckdb"
      threads: 2
      disable_transactions: true
      config_options:
        autoinstall_known_extensions: false
        memory_limit: 1GB
      plugins:
        - module: opihouse.building.plugin
