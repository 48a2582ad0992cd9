# Pearson's r of monthly national sales and mean prices: (nΣxy - ΣxΣy) / √(nΣx² - (Σx)²) / √(nΣy² - (Σy)²).
# The sums are exact, so one month, or a price that does not move, gives a divisor of 0 and so null.
# The roots are floating point, and least and greatest keep their last digit from passing 1.
facts:
  - name: pairs
    model: sales_fuel_pairs
    anchor_date: month_end
    grains: [quarter, year]

metrics:
  - name: sales_ron95_correlation
    label: Correlation of sales with the RON95 price
    description: Pearson's r over the months of the period.
    format: ratio
    formula: >
      greatest(-1, least(1,
        (pair_count * pair_sales_ron95 - pair_sales * pair_ron95)
        / power(pair_count * pair_sales_squared - pair_sales * pair_sales, 0.5)
        / power(pair_count * pair_ron95_squared - pair_ron95 * pair_ron95, 0.5)))

  - name: sales_ron97_correlation
    label: Correlation of sales with the RON97 price
    description: Pearson's r over the months of the period.
    format: ratio
    formula: >
      greatest(-1, least(1,
        (pair_count * pair_sales_ron97 - pair_sales * pair_ron97)
        / power(pair_count * pair_sales_squared - pair_sales * pair_sales, 0.5)
        / power(pair_count * pair_ron97_squared - pair_ron97 * pair_ron97, 0.5)))

  - name: sales_diesel_correlation
    label: Correlation of sales with the diesel price
    description: Pearson's r over the months of the period.
    format: ratio
    formula: >
      greatest(-1, least(1,
        (pair_count * pair_sales_diesel - pair_sales * pair_diesel)
        / power(pair_count * pair_sales_squared - pair_sales * pair_sales, 0.5)
        / power(pair_count * pair_diesel_squared - pair_diesel * pair_diesel, 0.5)))

  # The sums behind them, which mean nothing alone.
  - { name: pair_count, fact: pairs, agg: count }
  - { name: pair_sales, fact: pairs, agg: sum, expr: sales }
  - { name: pair_sales_squared, fact: pairs, agg: sum, expr: sales * sales }
  - { name: pair_ron95, fact: pairs, agg: sum, expr: ron95 }
  - { name: pair_ron95_squared, fact: pairs, agg: sum, expr: ron95 * ron95 }
  - { name: pair_sales_ron95, fact: pairs, agg: sum, expr: sales * ron95 }
  - { name: pair_ron97, fact: pairs, agg: sum, expr: ron97 }
  - { name: pair_ron97_squared, fact: pairs, agg: sum, expr: ron97 * ron97 }
  - { name: pair_sales_ron97, fact: pairs, agg: sum, expr: sales * ron97 }
  - { name: pair_diesel, fact: pairs, agg: sum, expr: diesel }
  - { name: pair_diesel_squared, fact: pairs, agg: sum, expr: diesel * diesel }
  - { name: pair_sales_diesel, fact: pairs, agg: sum, expr: sales * diesel }
