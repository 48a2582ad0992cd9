version: 2

models:
  - name: stg_iowrt
    description: One row for each month of national trade.
    columns:
      - { name: month_start, data_tests: [unique, not_null] }
      - { name: sales, data_tests: [not_null] }

  - name: stg_iowrt_3d
    description: One row for each month and group.
    data_tests:
      - dbt_utils.unique_combination_of_columns: { combination_of_columns: [month_start, group_code] }
    columns:
      - { name: month_start, data_tests: [not_null] }
      - { name: sales, data_tests: [not_null] }

  - name: stg_fuelprice
    description: One row for each setting of prices, with the days on which they held.
    columns:
      - { name: valid_from, data_tests: [unique, not_null] }
      - { name: ron95, data_tests: [not_null] }
      - { name: ron97, data_tests: [not_null] }
      - { name: diesel, data_tests: [not_null] }

  - name: dim_date
    description: One row for each day from the first to the last of any source.
    columns:
      - { name: date_day, data_tests: [unique, not_null] }

  - name: dim_msic_lookup
    description: One row for each MSIC group, with its division.
    columns:
      - { name: group_code, data_tests: [unique, not_null] }
      - { name: division_name, data_tests: [not_null] }

  - name: fct_retail_sales_monthly
    description: One row for each month and group. A build also writes it as Parquet, under target/external/.
    data_tests:
      - dbt_utils.equal_rowcount: { compare_model: ref('stg_iowrt_3d') }
    columns:
      - name: group_code
        data_tests:
          - not_null
          - relationships: { to: ref('dim_msic_lookup'), field: group_code }
      - name: sales
        description: RM million.
        data_tests:
          - dbt_utils.accepted_range: { min_value: 0 }
      - name: sales_year_before
        description: The group's sales in the same month a year before, or null if there are no figures for it.

  - name: fct_national_trade_monthly
    description: One row for each month, with the published national figures.

  - name: fct_fuel_prices_daily
    description: One row for each day, with the prices in force.
    columns:
      - { name: date_day, data_tests: [unique] }

  - name: sales_fuel_pairs
    description: One row for each month that has national sales and a price on every day. Only for correlations.
