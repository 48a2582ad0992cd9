// Writes the synthetic company in this folder. The same seed always gives the same files.
// usage: node seeds/generate.mjs [FOLDER]
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CUSTOMERS = 1500;
const DAY = 86_400_000;
const OPENED = Date.UTC(2023, 0, 2);
const CLOSED = Date.UTC(2027, 0, 1);

const PLANS = ['starter', 'team', 'business', 'enterprise'];
const CENTS_PER_SEAT = { starter: 1200, team: 2450, business: 4200, enterprise: 6900 };
// Chances are per month. Larger customers sign further ahead, give more notice, and leave less often.
const SEGMENTS = {
  smb: {
    share: 62,
    seats: [3, 18],
    plans: { starter: 55, team: 40, business: 5 },
    channels: { organic: 38, paid: 34, referral: 18, partner: 7, outbound: 3 },
    daysAhead: [0, 0],
    daysNotice: [3, 30],
    chances: { cancel: 0.024, grow: 0.04, shrink: 0.016, upgrade: 0.008, downgrade: 0.003 },
  },
  mid_market: {
    share: 29,
    seats: [15, 70],
    plans: { team: 45, business: 50, enterprise: 5 },
    channels: { organic: 20, paid: 18, referral: 17, partner: 20, outbound: 25 },
    daysAhead: [3, 25],
    daysNotice: [30, 45],
    chances: { cancel: 0.011, grow: 0.06, shrink: 0.02, upgrade: 0.006, downgrade: 0.002 },
  },
  enterprise: {
    share: 9,
    seats: [60, 240],
    plans: { business: 30, enterprise: 70 },
    channels: { organic: 5, referral: 10, partner: 30, outbound: 55 },
    daysAhead: [14, 60],
    daysNotice: [60, 90],
    chances: { cancel: 0.005, grow: 0.07, shrink: 0.015, upgrade: 0.006, downgrade: 0.001 },
  },
};

let state = 20230102;
/** The Park-Miller generator, since Math.random takes no seed. */
function random() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}

const between = ([low, high]) => low + Math.floor(random() * (high - low + 1));

/** A key of `weights`, or undefined if they add up to less than `total`. */
function pick(weights, total = 100) {
  let left = random() * total;
  for (const [key, weight] of Object.entries(weights)) {
    left -= weight;
    if (left < 0) return key;
  }
}

const midnight = (time) => time - (time % DAY);
const officeHours = (time) => midnight(time) + between([8 * 3600, 19 * 3600]) * 1000;
const stamp = (time) => new Date(time).toISOString().slice(0, 19).replace('T', ' ');

/** One customer's changes. Each takes effect before the next is agreed. */
function history(customer, signedAt) {
  const segment = SEGMENTS[customer.segment];
  const changes = [];
  let plan = pick(segment.plans);
  let seats = between(segment.seats);
  const discount = seats > 50 ? between([5, 20]) : 0;
  function agree(at, daysAhead, isLive = true) {
    const effectiveAt = daysAhead === 0 ? at : midnight(at) + daysAhead * DAY;
    const cents = isLive ? Math.round((seats * CENTS_PER_SEAT[plan] * (100 - discount)) / 100) : 0;
    if (at < CLOSED) changes.push({ customer: customer.id, agreedAt: at, effectiveAt, plan, cents });
    return effectiveAt;
  }

  let now = agree(signedAt, between(segment.daysAhead));
  let renewsAt = now + 365 * DAY;
  while (now < CLOSED) {
    const next = officeHours(now + between([20, 41]) * DAY);
    if (next >= renewsAt) {
      now = agree(Math.max(officeHours(renewsAt), now + DAY), 0);
      renewsAt += 365 * DAY;
      continue;
    }
    now = next;
    const event = pick(segment.chances, 1);
    const otherPlan = PLANS[PLANS.indexOf(plan) + (event === 'upgrade' ? 1 : -1)];
    if (event === 'grow') {
      seats += Math.ceil((seats * between([8, 40])) / 100);
      now = agree(now, between(segment.daysAhead) >> 1);
    } else if (event === 'shrink' && seats > 2) {
      seats -= Math.ceil((seats * between([8, 30])) / 100);
      now = agree(now, between(segment.daysNotice));
    } else if ((event === 'upgrade' || event === 'downgrade') && otherPlan) {
      plan = otherPlan;
      agree(now, 0);
    } else if (event === 'cancel') {
      now = agree(now, between(segment.daysNotice), false);
      if (random() > 0.16) break;
      now = agree(officeHours(now + between([45, 330]) * DAY), between(segment.daysAhead));
      renewsAt = now + 365 * DAY;
    }
  }
  return changes;
}

// Sign-ups speed up over the four years.
const signings = Array.from({ length: CUSTOMERS }, () => officeHours(OPENED + random() ** 0.75 * (CLOSED - OPENED)));
const shares = Object.fromEntries(Object.entries(SEGMENTS).map(([name, { share }]) => [name, share]));
const customers = signings
  .sort((a, b) => a - b)
  .map((_, index) => {
    const segment = pick(shares);
    return { id: index + 1, segment, channel: pick(SEGMENTS[segment].channels) };
  });
const changes = customers
  .flatMap((customer, index) => history(customer, signings[index]))
  .sort((a, b) => a.agreedAt - b.agreedAt);

// Most small customers try the product first. So do many accounts that never buy, whose ids follow the customers'.
const TRY_FIRST = { smb: 0.85, mid_market: 0.5, enterprise: 0.15 };
const trials = customers.flatMap((customer, index) => {
  const startedAt = officeHours(signings[index] - between([2, 24]) * DAY);
  return random() < TRY_FIRST[customer.segment] && startedAt >= OPENED ? [{ ...customer, startedAt }] : [];
});
for (let id = CUSTOMERS + 1; id <= CUSTOMERS * 3; id++) {
  const segment = pick({ smb: 80, mid_market: 18, enterprise: 2 });
  const startedAt = officeHours(OPENED + random() ** 0.75 * (CLOSED - OPENED));
  trials.push({ id, segment, channel: pick(SEGMENTS[segment].channels), startedAt });
}
trials.sort((a, b) => a.startedAt - b.startedAt);

const folder = process.argv[2] ?? dirname(fileURLToPath(import.meta.url));
const write = (name, header, rows) => writeFileSync(join(folder, name), `${[header, ...rows].join('\n')}\n`);
write(
  'customers.csv',
  'id,segment,channel',
  customers.map(({ id, segment, channel }) => [id, segment, channel]),
);
write(
  'contract_changes.csv',
  'id,customer_id,agreed_at,effective_at,plan_type,monthly_amount',
  changes.map((it, index) => [
    index + 1,
    it.customer,
    stamp(it.agreedAt),
    stamp(it.effectiveAt),
    it.plan,
    (it.cents / 100).toFixed(2),
  ]),
);
write(
  'trials.csv',
  'account_id,started_at,segment,channel',
  trials.map(({ id, startedAt, segment, channel }) => [id, stamp(startedAt), segment, channel]),
);
