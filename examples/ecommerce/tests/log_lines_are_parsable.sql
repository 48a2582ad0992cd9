-- Every log has a few damaged lines, so they are shown and do not stop the build.
{{ config(severity='warn') }}

select * from {{ ref('unparsable_lines') }}
