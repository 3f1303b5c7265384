opihouse:
  target: study
  outputs:
    study:
      type: duckdb
      # Models are built out of readers' sight, and a hook publishes the marts as the study's warehouse.duckdb.
      database: work
      path: ":memory:"
      attach:
        - path: "{{ env_var('OPIHOUSE_STUDY', 'demo_study') }}/.opihouse/work.duckdb"
          alias: work
      # More than the cores of a small machine, since a model may only be waiting for worker processes.
      threads: 4
      disable_transactions: true
      config_options:
        autoinstall_known_extensions: false
        memory_limit: 640MB
        # Speeds and peaks take `lag() over ()` in the files' order. Sorting makes them take half as long again.
        preserve_insertion_order: true
        # Each store file is read a few times and never again, so keeping it would only fill memory.
        enable_external_file_cache: false
      plugins:
        - module: opihouse.building.plugin
