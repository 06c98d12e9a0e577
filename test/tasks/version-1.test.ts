// Tasks and partials as the first release wrote them, with their files. Users have stored the like, so never change them.

import { cpSync, readdirSync, readFileSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { mergePartials, runTask, Timestamp } from '../../src/index.js'
import { tempFolder } from '../support/temp-folder.js'

const KEPT = join(import.meta.dirname, 'version-1')
const PLANNED_AT = '/warehouse'
const MODIFIED_SECONDS = 1e9

const folder = tempFolder()
cpSync(join(KEPT, 'stored'), folder.path, { recursive: true })
for (const name of readdirSync(folder.path, { recursive: true, encoding: 'utf8' }))
  utimesSync(join(folder.path, name), MODIFIED_SECONDS, MODIFIED_SECONDS)

const access = { locate: (location: string) => location.replace(PLANNED_AT, folder.path) }
const linesOf = (name: string) =>
  readFileSync(join(KEPT, `${name}.jsonl`), 'utf8')
    .trimEnd()
    .split('\n')
    .map(line => JSON.parse(line))
const runsOf = (name: string) => linesOf(`${name}.tasks`).map(task => runTask(task, access))
const inAnyOrder = (result: unknown) => (Array.isArray(result) ? new Set(result) : result)

// Sales have ids from 0 to 7, four to a day. Names are 'a' and 'é' in turn, but null for 2. A score is id / 2, but NaN
// for 3. A price is `${id - 2}.25`, big is 2^62 + id, and `at` is id days and id nanoseconds after the epoch.
it.each([
  [
    'sliced',
    [
      { id: 1, size: { h: 10 }, day: 1n, n: 1n },
      { id: 3, size: { h: 30 }, day: 1n, n: 3n },
      { id: 4, size: { h: 40 }, day: 2n, n: 0n },
    ],
  ],
  ['literals', [0, 3, 4, 5, 7].map(id => ({ id }))],
  ['options', [{ price: -2.25 }, { price: 5.25 }]],
  // Of keys 1 to 8, a position delete takes 1, an equality delete 3 and a deletion vector 5.
  [
    'iceberg',
    Object.entries({ 2: 'Oslo', 4: 'Rome', 6: 'Rome', 7: 'Lima', 8: 'Lima' }).map(([key, city]) => ({
      key: BigInt(key),
      city,
      stock: 9n,
    })),
  ],
])('the %s tasks give their rows', async (name, expected) => {
  expect((await Promise.all(runsOf(name).map(run => run.toArray()))).flat()).toEqual(expected)
})

it.each([
  [
    'figures',
    {
      n: 8,
      names: 7,
      price: '13.00',
      big: 2n ** 65n + 28n,
      mean: 3.5,
      least: 0,
      name: 'é',
      at: new Timestamp(7 * 86_400, 7),
    },
  ],
  [
    'groups',
    [
      { day: 1n, name: 'a', score: 0 },
      { day: 1n, name: 'é', score: 0.5 },
      { day: 1n, name: null, score: 1 },
      { day: 2n, name: 'a', score: 5 },
      { day: 2n, name: 'é', score: 6 },
    ],
  ],
  ['answered', { n: 5 }],
])('the %s partials merge, also with one that is made today', async (name, expected) => {
  const kept = linesOf(`${name}.partials`)
  const fresh = await Promise.all(runsOf(name).map(run => run.partial()))
  for (const partials of [kept, fresh, [fresh[0], ...kept.slice(1)]])
    expect(inAnyOrder(await mergePartials(partials))).toEqual(inAnyOrder(expected))
})
