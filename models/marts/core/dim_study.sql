select
    {{ setting('synthetic', 'boolean') }} as is_synthetic,
    getvariable('format_version')::integer as format_version,
    getvariable('settings')::varchar as settings
