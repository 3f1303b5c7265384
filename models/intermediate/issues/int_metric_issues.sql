{{ config(materialized='ephemeral') }}

with faults as (
    select
        source_file,
        metric,
        fault,
        count(*) as values_lost,
        min(concat_ws(', ', 'case ' || case_id, 'step ' || step, 'value ' || written)) as example
    from {{ ref('int_own_values') }}
    where fault is not null
    group by source_file, metric, fault
),

explanations (fault, because, remedy) as (
    values
    ('name', 'its name is not made of lower-case letters, digits and underscores', 'Rename it.'),
    ('case', 'the case is not in cases', 'Use the case_id of dim_cases.'),
    ('step', 'the case has no such step', 'Use a step of fct_segments, or {{ whole_case() }}.'),
    ('repeat', 'the case and step have several', 'Group its rows by case_id and step.'),
    ('text', 'some cells of its column are not numbers', 'Write numbers only, or remove it from metrics in study.yml.'),
    ('number', 'they are text, NaN, infinite or absurdly large', 'Give a number, or NULL where it is undefined.')
),

issues as (
    select
        source_file as file,
        format(
            '{} value(s) of the metric "{}" are not used, because {} (such as {}).',
            values_lost, coalesce(metric, ''), because, left(example, 120)
        ) as cause,
        remedy
    from faults
    inner join explanations using (fault)

    union all

    select
        if(kind = 'rating', 'study.yml', source),
        format('"{}" is not used, because another metric or a column of fct_case_metrics has that name.', name),
        'Rename it.'
    from {{ ref('int_metrics') }}
    where is_name_taken

    union all

    select
        'study.yml',
        format('metrics names "{}", which has no values in models/own_metrics.sql, cases or outcomes.', name),
        'Correct the name, or remove it.'
    from ({{ stated_metrics() }}) as stated
    anti join {{ ref('int_own_values') }} as own on stated.name = own.metric
)

select 'warning' as severity, null::bigint as line, null::varchar as case_id, * from issues
