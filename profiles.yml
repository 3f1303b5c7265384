opihouse:
  target: study
  outputs:
    study:
      type: duckdb
      # The plugin puts this in the study that OPIHOUSE_STUDY names. A hook publishes the marts from it.
      path: work.duckdb
      # More than the cores of a small machine, since a model may only be waiting for worker processes.
      threads: 4
      disable_transactions: true
      config_options:
        autoinstall_known_extensions: false
        memory_limit: 640MB
        # Speeds and peaks take `lag() over ()` in the files' order. Sorting would add a fifth to a first build's work.
        preserve_insertion_order: true
        # Each store file is read a few times and never again, so keeping it would only fill memory.
        enable_external_file_cache: false
      plugins:
        - module: opihouse.building.plugin
