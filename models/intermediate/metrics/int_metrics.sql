{% set profile_settings = ['dwell_speed_mm_s', 'synchrony_samples'] %}
{% set movement_settings = ['hand_speed_mm_s', 'tool_speed_mm_s', 'camera_speed_mm_s'] %}

with profiles as (select * from {{ ref('int_profiles') }}),

features as (
    select
        'feature' as kind,
        concat(hand || '_', name) as name,
        concat(label, ', ' || hand || ' hand') as label,
        unit,
        category,
        better,
        definition,
        source,
        hand,
        -- A faster log averages away more of the sensor noise that a profile lets through.
        (
            select coalesce(list(profile order by profile), [])
            from profiles
            where least(lowpass_hz, rate_hz / 2) > rate_dependent_above_hz
        ) as rate_dependent_in
    from (select *, unnest(if(per_hand, ['left', 'right'], [null])) as hand from {{ ref('feature_metrics') }})
),

physiology as (
    select distinct
        measured.kind,
        measured.metric as name,
        split_part(measured.metric, '_', 2) as region,
        replace(
            seeded.label, '*', split_part(measured.metric, '_', 3) || ', ' || if(region = 'all', 'whole scalp', region)
        ) as label,
        seeded.unit,
        measured.kind as category,
        seeded.definition,
        'opihouse' as source
    from {{ ref('int_physiology_values') }} as measured
    inner join {{ ref('physiology_metrics') }} as seeded on measured.metric glob seeded.name
),

built_in_scales as (select {{ name_key('scale') }} as scale_key from {{ ref('rating_scales') }}),

ratings as (
    select distinct
        'rating' as kind,
        metric as name,
        upper(replace(scale, '_', ' ')) || ' ' || replace(coalesce(domain, 'total'), '_', ' ') as label,
        'rating' as category,
        coalesce(
            {{ setting('rating_scales', 'json') }} -> scale ->> 'better',
            case when {{ name_key('scale') }} in (select scale_key from built_in_scales) then 'higher' end
        ) as better,
        if(domain is null, 'The sum of the rated domains'' mean scores.', 'The raters'' mean score.') as definition,
        'ratings' as source,
        scale as derived_from
    from {{ ref('int_rating_values') }}
    where not is_total_of_one
),

own as (
    select distinct
        kind,
        metric as name,
        coalesce(label, upper(metric[1]) || replace(metric[2:], '_', ' ')) as label,
        unit,
        'custom' as category,
        better,
        coalesce(definition, 'From ' || source_file || '.') as definition,
        source_file as source,
        metric as derived_from,
        depends_on_rate as is_rate_dependent
    from {{ ref('int_own_values') }}
    left join ({{ stated_metrics() }}) as stated on metric = stated.name
    where fault is null
),

catalogue as (
    select * from features
    union all by name
    select 'opi' as kind, * from {{ ref('int_opi_catalogue') }}
    union all by name
    select * exclude (region) from physiology
    union all by name
    select * from ratings
    union all by name
    select * from own
),

-- A definition names a setting in braces.
setting_words as (
    select
        map {
            {%- for name in profile_settings %}
                '{{ name }}': if(
                    count(distinct {{ name }}) = 1,
                    printf('%g', any_value({{ name }})::double),
                    string_agg(printf('%g (%s)', {{ name }}::double, profile), ' or ' order by profile)
                ),
            {%- endfor %}
            {%- for name in movement_settings %}
                '{{ name }}': printf('%g', {{ setting('opis.movements.' ~ name) }}),
            {%- endfor %}
        } as words
    from profiles
),

sided as (
    select
        *,
        -- An event's name may begin with a side, and so may a column's, and neither is a hand's.
        case
            when kind not in ('feature', 'opi', 'own') or category = 'events' then null
            when regexp_matches(name, '^(tool_)?left_') then regexp_replace(name, 'left', 'right')
            when regexp_matches(name, '^(tool_)?right_') then regexp_replace(name, 'right', 'left')
        end as twin,
        list_position(['own', 'outcome', 'case_column', 'rating'], kind) as precedence
    from catalogue
)

select
    kind,
    name,
    label,
    unit,
    category,
    better,
    list_reduce( -- noqa: PRS
        map_keys(words), lambda text, setting: replace(text, '{' || setting || '}', words[setting]), definition
    ) as definition,
    source,
    hand,
    -- Each hand is judged against the other for a left-hander, so what one depends on, both do.
    coalesce(
        rate_dependent_in, if(bool_or(is_rate_dependent) over (partition by kind, least(name, twin)), ['as_recorded'], [])
    ) as rate_dependent_in,
    case when kind != 'own' or twin in (select name from own where kind = 'own') then twin end as other_hand,
    derived_from,
    precedence is not null and (
        name in {{ case_metric_keys().split(', ') }}
        or precedence > min(coalesce(precedence, 0)) over (partition by lower(name))
    ) as is_name_taken
from sided
cross join setting_words
