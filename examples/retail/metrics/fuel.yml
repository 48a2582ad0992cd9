# Prices have a fact of their own. Joined to trade, each would count once for every group.
facts:
  - name: fuel_prices
    model: fct_fuel_prices_daily
    anchor_date: date_day

metrics:
  - name: ron95_price
    label: RON95 price
    description: The mean of each day's price, in RM a litre.
    format: currency:MYR
    fact: fuel_prices
    agg: avg
    expr: ron95

  - name: ron97_price
    label: RON97 price
    description: The mean of each day's price, in RM a litre.
    format: currency:MYR
    fact: fuel_prices
    agg: avg
    expr: ron97

  - name: diesel_price
    label: Diesel price
    description: The mean of each day's price, in RM a litre.
    format: currency:MYR
    fact: fuel_prices
    agg: avg
    expr: diesel
