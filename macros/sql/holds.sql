{# A ratio as, for instance, "10 times smaller". #}
{% macro times_words(ratio, below, above) -%}
    format('{:.0f} times {}', greatest({{ ratio }}, 1 / {{ ratio }}), if({{ ratio }} < 1, '{{ below }}', '{{ above }}'))
{%- endmacro %}


{# The seconds that two spans share, and NULL without the second. #}
{% macro overlap_s(start_s, stop_s, other_start_s, other_stop_s) -%}
    case when {{ other_start_s }} is not null then
        greatest(0, least({{ stop_s }}, {{ other_stop_s }}) - greatest({{ start_s }}, {{ other_start_s }}))
    end
{%- endmacro %}


{#
    Of `uses` (case_id, procedure, name), those whose name is a plural of a commoner `usual_name` or one slip from it.

    Numbers and lone letters are labels, as in G1 and clip_l, so names that differ in them are distinct. So are
    names that cases often use side by side.
#}
{% macro misspellings(uses) -%}
    with spellings as (
        select
            procedure,
            name,
            list(case_id) as case_ids,
            regexp_replace(lower(name), '[^\pL\pN]', '', 'g') as letters,
            regexp_extract_all(replace(lower(name), '_', ' '), '\pN+|\b(?:[a-z]|[ivx]+)\b') as labels
        from {{ uses }}
        group by procedure, name
    )

    select unnest(rare.case_ids) as case_id, rare.name, usual.name as usual_name
    from spellings as rare
    inner join spellings as usual
        on rare.procedure is not distinct from usual.procedure and rare.labels = usual.labels
    where
        (len(rare.case_ids), usual.name) < (len(usual.case_ids), rare.name)
        and (
            rare.letters in (usual.letters, usual.letters || 's', usual.letters || 'es')
            or usual.letters in (rare.letters || 's', rare.letters || 'es')
            or (
                length(usual.letters) >= 6
                and regexp_full_match(rare.letters || usual.letters, '[a-z0-9]+')
                and damerau_levenshtein(rare.letters, usual.letters) = 1
            )
        )
        and (5 * len(rare.case_ids) <= len(usual.case_ids) or 2 * len(list_intersect(rare.case_ids, usual.case_ids))
            <= len(usual.case_ids))
{%- endmacro %}


{# Values that differ only by rounding error must tie. #}
{% macro significant(value) -%}
    round({{ value }}, 9 - floor(log10(greatest(abs({{ value }}), 1e-9)))::integer)
{%- endmacro %}
