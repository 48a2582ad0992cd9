# A month is dated by its last day, so that the latest one is not marked as partial.
facts:
  - name: group_trade
    model: fct_retail_sales_monthly
    anchor_date: month_end
    grains: [month, quarter, year]
    joins:
      - { model: dim_msic_lookup, as: msic, keys: { group_code: group_code } }
    dimensions:
      division:
        expr: msic.division_name
        description: The MSIC division, such as wholesale or retail.
      msic_group:
        expr: group_code || ' ' || msic.group_name
        label: Group
        description: The MSIC group's code and name.

  - name: national_trade
    model: fct_national_trade_monthly
    anchor_date: month_end
    grains: [month, quarter, year]

metrics:
  - name: sales
    label: Sales (RM million)
    description: The sales of the groups, at current prices.
    format: integer
    fact: group_trade
    agg: sum
    expr: sales

  - name: national_sales
    label: National sales (RM million)
    description: The published total. It is the same trade as sales, so never add the two.
    format: integer
    fact: national_trade
    agg: sum
    expr: sales

  - name: sales_growth_yoy
    label: Sales growth, year on year
    description: Each month against the same month a year before, so a partial year is compared with the same part.
    format: percent
    formula: comparable_sales / sales_year_before - 1

  - name: comparable_sales
    label: Comparable sales (RM million)
    description: The sales of those months and groups that have figures for a year before.
    format: integer
    fact: group_trade
    agg: sum
    expr: sales
    where: sales_year_before is not null

  - name: sales_year_before
    label: Sales a year before (RM million)
    description: The sales of the same months and groups, a year before.
    format: integer
    fact: group_trade
    agg: sum
    expr: sales_year_before

  - name: volume_index
    label: Volume index
    description: The published national index of sales at constant prices. Over several months, their mean.
    format: ratio
    fact: national_trade
    agg: avg
    expr: volume_index

  - name: group_volume_index
    label: Volume index of a group
    description: One group's index. It is null for several groups, whose indices cannot be combined without weights.
    format: ratio
    # The divisor is 1 for one group and 0 for more, and a division by 0 is null.
    formula: unweighted_volume_index / greatest(2 - groups, 0)

  - name: unweighted_volume_index
    label: Unweighted mean of group indices
    description: A part of group_volume_index. Over several groups it is not an index of their trade.
    format: ratio
    fact: group_trade
    agg: avg
    expr: volume_index

  - name: groups
    label: Groups
    description: How many groups have figures.
    format: integer
    fact: group_trade
    agg: count_distinct
    expr: group_code

tests:
  - name: groups_add_up_to_the_nation
    description: Published figures are rounded, so 1% is allowed. More suggests a missing group or month.
    formula: sales / national_sales
    min: 0.99
    max: 1.01
    grains: [month]
    severity: warn
