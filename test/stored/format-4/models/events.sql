{{ config(materialized='incremental') }}
select * from {{ ref('inbox') }}
