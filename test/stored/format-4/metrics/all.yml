facts:
  - name: events
    model: events
    anchor_date: seen_at
    joins: [{ model: shops, keys: { shop: id } }]
    dimensions: { region: shops.region, kind: kind }
    grains: [month]

metrics:
  - { name: revenue, fact: events, agg: sum, expr: amount }
  - { name: buyers, fact: events, agg: count_distinct, expr: buyer }
  - { name: last_amount, fact: events, agg: sum, expr: amount, snapshot: last }
  - { name: so_far, formula: cumulative(revenue) }
  - name: converted
    fact: events
    where: kind = 'visit'
    conversion: { entity: buyer, within: 7 days, steps: [{ where: kind = 'order' }] }
  - name: returning
    fact: events
    retention: { entity: buyer, cohort: first_seen, after: 1, value: active }
