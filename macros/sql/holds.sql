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

    Numbers and short words are labels, as in G1 and colon_lt, so names that differ in them are distinct. So are
    names that are one slip apart but both common.
#}
{% macro misspellings(uses) -%}
    with spellings as (
        select
            procedure,
            name,
            list(case_id) as case_ids,
            regexp_replace(lower(name), '[^\pL\pN]', '', 'g') as letters,
            regexp_extract_all(name, '\pN+') as numbers,
            regexp_extract_all(replace(lower(name), '_', ' '), '\b[a-z]{1,3}\b') as short_words
        from {{ uses }}
        group by procedure, name
    )

    select unnest(rare.case_ids) as case_id, rare.name, usual.name as usual_name
    from spellings as rare
    inner join spellings as usual
        on rare.procedure is not distinct from usual.procedure and rare.numbers = usual.numbers
    where
        rare.letters != ''
        and (len(rare.case_ids), usual.name) < (len(usual.case_ids), rare.name)
        and (
            rare.letters in (usual.letters, usual.letters || 's', usual.letters || 'es')
            or usual.letters in (rare.letters || 's', rare.letters || 'es')
            or (
                3 * len(rare.case_ids) <= len(usual.case_ids)
                and rare.short_words = usual.short_words
                and length(usual.letters) >= 6
                -- The distance counts bytes, and in other scripts one letter may be a word.
                and regexp_full_match(rare.letters || usual.letters, '[a-z0-9]+')
                and damerau_levenshtein(rare.letters, usual.letters) = 1
            )
        )
{%- endmacro %}


{# Seconds by which a span may be off before it matters: less in a short one, but more than a mark's usual error. #}
{% macro noticeable_s(span_s) -%}
    least({{ setting('annotations.gross_s') }}, greatest(5, 0.1 * {{ span_s }}))
{%- endmacro %}


{# Values that differ only by rounding error must tie. #}
{% macro significant(value) -%}
    round({{ value }}, 9 - floor(log10(greatest(abs({{ value }}), 1e-9)))::integer)
{%- endmacro %}
