"""What runs inside a dbt build: opening the study, caching recordings, and publishing."""
