// An invented shop, small enough to work its metrics out by hand.

export const SHOP_SEEDS = {
  'seeds/orders.csv': `id,ordered_at,shipped_on,customer_id,status,amount,discount,is_gift
1,2024-01-05 09:00:00,2024-01-06,1,paid,100,10,true
2,2024-01-05 18:00:00,2024-02-02,2,paid,50,,false
3,2024-01-20 12:00:00,,1,refunded,30,,
4,2024-03-05 08:00:00,2024-03-06,3,paid,60,,false
5,2024-03-31 23:00:00,2024-03-31,1,paid,20,4,true`,
  'seeds/items.csv': `id,order_id,sold_on,cost
1,1,2024-01-05,40
2,1,2024-01-05,5
3,2,2024-01-05,25
4,4,2024-03-05,30`,
  'seeds/customers.csv': `id,name,country_code,joined_at
1,ann,de,2023-06-15 10:00:00
2,bob,fr,2024-01-02 10:00:00
3,cy,,2024-03-01 10:00:00`,
  'seeds/countries.csv': 'code,name,region\nde,Germany,north\nfr,France,south',
  'seeds/tiers.csv': `customer_id,tier,since,until
1,basic,2023-01-01 00:00:00,2024-01-20 06:00:00
1,gold,2024-01-20 06:00:00,
2,basic,2023-01-01 00:00:00,`,
  'seeds/visits.csv': `at,visitor,channel
2024-01-05 20:00:00,1,ad
2024-01-04 10:00:00,2,mail
2024-02-27 10:00:00,3,ad
2024-03-25 10:00:00,1,mail`,
  'seeds/balances.csv': `read_on,account,kind,balance
2024-01-10,a,cash,10
2024-01-10,b,card,20
2024-01-31,a,cash,15
2024-01-31,,cash,1
2024-03-01,b,card,7`,
};

const DAY = 'type: time, type_params: { time_granularity: day }';

export const SHOP_MODELS = `
semantic_models:
  - name: orders
    label: Orders
    description: One row for each order.
    model: ref('orders')
    defaults: { agg_time_dimension: ordered_at }
    entities:
      - { name: order, type: primary, expr: id }
      - { name: customer, type: foreign, expr: customer_id }
    dimensions:
      - { name: ordered_at, ${DAY} }
      - { name: shipped_on, ${DAY} }
      - { name: status, type: categorical, label: State }
      - { name: is_large, type: categorical, expr: amount >= 50 or is_gift }
    measures:
      - { name: revenue, agg: sum, expr: amount, create_metric: true }
      - { name: order_count, agg: sum, expr: 1, create_metric: true }
      - { name: discount, agg: sum, create_metric: true }
      - { name: discounted, agg: count, expr: discount, create_metric: true }
      - { name: gifts, agg: sum_boolean, expr: is_gift, create_metric: true }
      - { name: buyers, agg: count_distinct, expr: customer_id, create_metric: true }
      - { name: mean_order, agg: average, expr: amount, create_metric: true }
      - { name: middle_order, agg: median, expr: amount, create_metric: true }
      - { name: large_order, agg: percentile, expr: amount, agg_params: { percentile: 0.75 }, create_metric: true }
      - { name: shipped, agg: sum, expr: amount, agg_time_dimension: shipped_on, create_metric: true }
  - name: items
    model: ref('items')
    defaults: { agg_time_dimension: sold_on }
    entities:
      - { name: item, type: primary, expr: id }
      - { name: order, type: foreign, expr: order_id }
    dimensions:
      - { name: sold_on, ${DAY} }
    measures:
      - { name: cost, agg: sum, create_metric: true }
  - name: customers
    model: ref('customers')
    entities:
      - { name: customer, type: primary, expr: id }
      - { name: country, type: foreign, expr: country_code }
    dimensions:
      - { name: name, type: categorical, expr: "upper(name) || ' name ' || id" }
      - { name: joined_at, ${DAY} }
  - name: countries
    model: ref('countries')
    entities:
      - { name: country, type: primary, expr: code }
    dimensions:
      - { name: name, type: categorical }
      - { name: region, type: categorical }
  - name: tiers
    model: ref('tiers')
    primary_entity: tier_version
    entities:
      - { name: customer, type: natural, expr: customer_id }
    dimensions:
      - { name: tier, type: categorical }
      - { name: since, type: time, type_params: { time_granularity: day, validity_params: { is_start: true } } }
      - { name: until, type: time, type_params: { time_granularity: day, validity_params: { is_end: true } } }
  - name: visits
    model: ref('visits')
    primary_entity: visit
    defaults: { agg_time_dimension: visited_at }
    entities:
      - { name: customer, type: foreign, expr: visitor }
    dimensions:
      - { name: visited_at, expr: '"at"', ${DAY} }
      - { name: channel, type: categorical }
    measures:
      - { name: visit_count, agg: count, expr: 1 }
  - name: balances
    model: ref('balances')
    primary_entity: balance_row
    defaults: { agg_time_dimension: read_on }
    entities:
      - { name: account, type: foreign }
    dimensions:
      - { name: read_on, ${DAY} }
      - { name: kind, type: categorical }
    measures:
      - { name: opening, agg: sum, expr: balance, create_metric: true, non_additive_dimension: { name: read_on, window_choice: min } }
      - { name: closing, agg: sum, expr: balance, create_metric: true, non_additive_dimension: { name: read_on, window_choice: max } }
      - name: latest
        agg: sum
        expr: balance
        create_metric: true
        non_additive_dimension: { name: read_on, window_choice: max, window_groupings: [account] }
`;

const metric = (type, type_params, filter?) => ({ type, type_params, filter });
export const simple = (measure, filter?) => metric('simple', { measure }, filter);
export const derived = (expr, metrics, filter?) => metric('derived', { expr, metrics }, filter);
export const cumulative = (measure, cumulative_type_params?, filter?) =>
  metric('cumulative', { measure, cumulative_type_params }, filter);
export const conversion = (keys, filter?) =>
  metric(
    'conversion',
    { conversion_type_params: { base_measure: 'visit_count', entity: 'customer', ...keys } },
    filter,
  );

/** A file of metrics, from their definitions by name. */
export const metricsFile = (metrics) => ({
  metrics: Object.entries(metrics).map(([name, it]) => ({ name, label: name, ...it })),
});

const PAID = "{{ Dimension('order__status') }} = 'paid'";
const NORTH = "{{ Dimension('country__region', entity_path=['customer']) }} = 'north'";
const lastMonth = (name) => ({ name, offset_window: '1 month', alias: 'earlier' });
const converted = (window, keys = {}) => ({
  conversion_measure: 'buyers',
  calculation: 'conversions',
  window,
  ...keys,
});

/** Each metric, and its values for January, February and March. */
export const SHOP_METRICS = {
  paid: [simple('revenue', PAID), [150, 0, 80]],
  large_paid: [simple({ name: 'revenue', filter: "{{ Dimension('order__is_large') }}" }, PAID), [150, 0, 80]],
  either: [
    simple('revenue', [`${PAID} or {{ Entity('customer') }} = 1 -- regulars`, "{{ Entity('order') }} > 2"]),
    [30, 0, 80],
  ],
  not_large: [simple('revenue', "{{ Dimension('order__is_large') }} is null"), [30, 0, 0]],
  northern: [simple('revenue', NORTH), [130, 0, 20]],
  by_ann: [simple('cost', `{{ Dimension("customer__name", entity_path=["order"]) }} = 'ANN name 1'`), [45, 0, 0]],
  golden: [simple('revenue', "{{ Dimension('customer__tier') }} = 'gold'"), [0, 0, 20]],
  on_the_fifth: [simple('revenue', "{{ TimeDimension('metric_time', 'day') }} = '2024-01-05'"), [150, 0, 0]],
  of_newcomers: [simple('revenue', "{{ Dimension('customer__joined_at').grain('year') }} = '2024-01-01'"), [50, 0, 60]],
  on_sundays: [simple('revenue', "{{ TimeDimension('metric_time', date_part_name='dow') }} = 7"), [0, 0, 20]],
  mean_or_zero: [simple({ name: 'mean_order', fill_nulls_with: 0, join_to_timespine: true }), [60, 0, 40]],
  revenue_or_one: [simple({ name: 'revenue', fill_nulls_with: 1, join_to_timespine: true }), [180, 1, 80]],
  revenue_or_zero: [simple({ name: 'revenue', fill_nulls_with: 0, join_to_timespine: true }), [180, 0, 80]],

  paid_share: [
    metric('ratio', { numerator: { name: 'revenue', filter: PAID, alias: 'part' }, denominator: 'revenue' }),
    [150 / 180, null, 1],
  ],
  northern_paid_share: [derived('paid_share * 100', ['paid_share'], NORTH), [(100 / 130) * 100, null, 100]],
  margin: [
    derived('(revenue - spent) / NULLIF(revenue, 0)', ['revenue', { name: 'cost', alias: 'spent' }]),
    [110 / 180, null, 50 / 80],
  ],
  nested: [derived('revenue - (cost - discount) / -(2.5 * 2)', ['revenue', 'cost', 'discount']), [192, 0, 85.2]],
  squared: [derived('cast(order_count as double) ^ 2', ['order_count']), [9, 0, 4]],
  fallback: [
    derived('coalesce(unpaid, revenue)', [
      { name: 'order_count', alias: 'unpaid', filter: `not (${PAID})` },
      'revenue',
    ]),
    [1, 0, 80],
  ],
  net_or_zero: [derived('coalesce(revenue - golden, 0)', ['revenue', 'golden']), [0, 0, 60]],
  guarded: [derived('case when golden > 0 then revenue / golden else -1 end', ['revenue', 'golden']), [-1, -1, 4]],
  unless_two: [derived('nullif(order_count, 2)', ['order_count']), [3, 0, null]],
  change: [derived('revenue - earlier', ['revenue', lastMonth('revenue')]), [null, -180, 80]],
  filled_change: [
    derived('revenue_or_zero - earlier', ['revenue_or_zero', lastMonth('revenue_or_zero')]),
    [180, -180, 80],
  ],

  so_far: [cumulative('revenue', { period_agg: 'last' }), [180, 180, 260]],
  recent_buyers: [cumulative('buyers', { window: '45 days', period_agg: 'last' }), [2, 1, 2]],
  paid_this_quarter: [cumulative('revenue', { grain_to_date: 'quarter', period_agg: 'last' }, PAID), [150, 150, 230]],
  closing_cards: [simple('closing', "{{ Dimension('balance_row__kind') }} = 'card'"), [20, null, 7]],

  // Customers ordered 0, 1, 7 and 6 days after these four visits.
  same_day: [conversion(converted('1 day')), [1, 0, 0]],
  in_a_week: [conversion(converted('7 days')), [2, 0, 1]],
  in_eight_days: [conversion(converted('8 days')), [2, 1, 1]],
  ad_rate: [conversion({ conversion_measure: 'buyers' }, "{{ Dimension('visit__channel') }} = 'ad'"), [1, 1, null]],
  reordered: [conversion(converted('3 days', { base_measure: 'order_count' })), [2, 0, 2]],
  same_order: [
    conversion(
      converted('9 days', {
        base_measure: 'order_count',
        constant_properties: [{ base_property: 'ordered_at', conversion_property: 'shipped_on' }],
      }),
    ),
    [0, 0, 1],
  ],
};

export const SHOP = {
  ...SHOP_SEEDS,
  'models/semantic.yml': SHOP_MODELS,
  'models/metrics.yml': metricsFile(Object.fromEntries(Object.entries(SHOP_METRICS).map(([name, [it]]) => [name, it]))),
};
