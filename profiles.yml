opihouse:
  target: study
  outputs:
    study:
      type: duckdb
      # The plugin puts this in the study that OPIHOUSE_STUDY names. A hook publishes the marts from it.
      path: work.duckdb
      threads: 2
      disable_transactions: true
      config_options:
        autoinstall_known_extensions: false
        memory_limit: 1GB
      plugins:
        - module: opihouse.building.plugin
