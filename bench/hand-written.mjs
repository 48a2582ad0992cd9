// The quickest queries found for each question, over the views `events` and `customers`. The benchmark times them all
// and takes the best. Each gives a date, the slice's values and a number, and may leave out cells without rows.

const MOVES = "activity in ('started_subscription', 'expanded_contract', 'decreased_contract', 'ended_subscription')";
const NET =
  "sum(if(activity in ('started_subscription', 'expanded_contract'), revenue_impact, -revenue_impact))::double";
const MONTH = "date_trunc('month', activity_ts)::date";

export const TWO_DIMENSIONS = [
  `select ${MONTH}, channel, country, ${NET}
   from events left join customers on customer_id = customers.id where ${MOVES} group by all`,
  `create temp type channels as enum (select distinct channel from customers);
   create temp type countries as enum (select distinct country from customers);
   select ${MONTH}, channel, country, ${NET}
   from events left join (select id, channel::channels as channel, country::countries as country from customers) coded
   on customer_id = coded.id where ${MOVES} group by all`,
  `with pairs as (select *, row_number() over ()::int as pair from (select distinct channel, country from customers)),
   coded as (select id, pair from customers join pairs using (channel, country))
   select month, channel, country, net
   from (select ${MONTH} as month, pair, ${NET} as net from events left join coded on customer_id = coded.id where ${MOVES} group by all)
   left join pairs using (pair)`,
];

const LARGE = "segment in ('Enterprise', 'Strategic')";

export const FILTERED_DISTINCT = [
  `select ${MONTH}, count(distinct customer_id)::double
   from events join customers on customer_id = customers.id where ${LARGE} group by all`,
  `select month, count(*)::double
   from (select distinct ${MONTH} as month, customer_id from events where customer_id in (select id from customers where ${LARGE}))
   group by all`,
];

const VISITS = '(select customer_id, activity_ts::date as day from events)';

/** A visit counts from its day, or from when the customer's last one runs out, for 28 days. */
const rolling = (visits) => `
  with runs as (select greatest(day, previous + 28) as since, day + 28 as until, count(*) as n from (${visits}) group by all),
  changes as (select since as day, n from runs union all select until, -n from runs)
  select day, (sum(sum(n)) over (order by day))::double from changes group by day
  qualify day <= (select max(until) - 28 from runs)`;

export const ROLLING_DISTINCT = [
  rolling(`select day, lag(day) over (partition by customer_id order by day) as previous from ${VISITS}`),
  rolling(`select day, if(lag(customer_id) over sorted = customer_id, lag(day) over sorted, null) as previous
    from ${VISITS} window sorted as (order by customer_id, day)`),
];
