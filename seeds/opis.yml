seeds:
  - name: opi_metrics
    description: One row per OPI, or per family of them where * stands for a hand, instrument, total or event.
    # So that a study built with other columns is loaded afresh.
    config: {full_refresh: true}
