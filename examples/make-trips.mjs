// Writes trips.parquet, the tutorial's sample: two million made-up taxi trips, in order of time.
import { write } from 'marquet/write'

const TRIPS = 2_000_000
const START = Date.parse('2024-01-01T00:00:00Z')
const END = Date.parse('2024-03-01T00:00:00Z')
const BOROUGHS = ['Manhattan', 'Brooklyn', 'Queens', 'Bronx', 'Staten Island']
const PAYMENTS = ['card', 'cash', 'app', 'voucher']
const DRIVERS = ['Ada', 'Bao', 'Chidi', 'Dagny', 'Emre', 'Farah', 'Gita', 'José'].map((name, i) => ({
  name,
  rating: (42 + i) / 10,
}))

// A generator with a fixed seed, so that everybody gets the same file.
let state = 2024
function random() {
  state = (state * 48_271) % 2_147_483_647
  return state / 2_147_483_647
}

/** The first choices are the most common. */
const pick = choices => choices[Math.floor(random() * random() * choices.length)]
const rounded = amount => Math.round(amount * 100) / 100

function* trips() {
  for (let i = 0; i < TRIPS; i++) {
    const distance = rounded(3 / (random() + 0.05) - 2.5)
    const fare = rounded(3 + distance * (2.5 + random()))
    const payment = pick(PAYMENTS)
    yield {
      trip_id: BigInt(i + 1),
      pickup_at: new Date(START + (i * (END - START)) / TRIPS),
      borough: pick(BOROUGHS),
      payment_type: payment,
      passenger_count: random() < 0.02 ? null : pick([1n, 2n, 3n, 4n, 5n, 6n]),
      trip_distance: distance,
      fare_amount: fare,
      tip_amount: payment === 'cash' ? 0 : rounded(fare * random() * 0.3),
      driver: pick(DRIVERS),
      tags: [distance > 20 && 'airport', random() < 0.1 && 'shared'].filter(Boolean),
    }
  }
}

const { rows } = await write('trips.parquet', trips(), { rowGroupRows: 100_000 })
console.log(`Wrote ${rows.toLocaleString('en')} trips to trips.parquet`)
