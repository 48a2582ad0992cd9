version: 2

sources:
  - name: open_data
    description: Synthetic tables in the shape of those on data.gov.my, written by generate.mjs.
    meta:
      external_location: data/{name}.csv
    tables:
      - name: iowrt
        description: Wholesale and retail trade of the whole country, by month.
        columns:
          - name: series
            description: abs for the figures themselves, and growth_yoy and growth_mom for their growth in percent.
            data_tests:
              - accepted_values: { values: [abs, growth_yoy, growth_mom] }
          - { name: ymd_date, description: The first day of the month. }
          - { name: sales, description: "RM million, at current prices." }
          - { name: volume, description: An index of sales at constant prices. }

      - name: iowrt_3d
        description: The same trade by MSIC group.
        columns:
          - name: series
            description: abs for the figures themselves, and growth_yoy and growth_mom for their growth in percent.
            data_tests:
              - accepted_values: { values: [abs, growth_yoy, growth_mom] }
          - { name: ymd_date, description: The first day of the month. }
          - { name: group_code, description: "The group's three digits, such as 451 or 471." }
          - { name: sales, description: "RM million, at current prices." }
          - { name: volume, description: An index of the group's sales at constant prices. }

      - name: fuelprice
        description: Pump prices, mostly set once a week.
        columns:
          - name: series_type
            description: level for the prices themselves, and change_weekly for their changes.
            data_tests:
              - accepted_values: { values: [level, change_weekly] }
          - { name: date, description: The day on which the prices take effect. }
          - { name: ron95, description: "RON95 petrol, in RM a litre." }
          - { name: ron97, description: "RON97 petrol, in RM a litre." }
          - { name: diesel, description: "Diesel, in RM a litre." }
