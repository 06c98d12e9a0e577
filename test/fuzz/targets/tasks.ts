import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { mergePartials, open, runTask, type ScanTask } from '../../../src/index.js'
import { query } from '../../../src/sql/index.js'
import { everyType } from '../../arrow/every-type.js'
import type { Random } from '../../kernels/random.js'
import { collect } from '../../support/reading.js'
import type { Target } from '../harness/trial.js'
import { type Dialect, mutateJson } from '../mutate/json.js'

const QUERIES = [
  "select tiny, text from t where text in ('a', 'é😀') or day < date '2024-01-01' limit 1",
  "select tiny + 1 as a, case when flag then text || 'x' else 'y' end as b from t where not double * 2 > 1e3",
  'select * from t order by lower(text) desc nulls first, zoned + interval 1 day limit 2',
  "select point, grid, names['a'] as a, cast(money as decimal(9, 1)) as b from t order by u64 limit 1 offset 1",
  'select distinct triple, text, extract(year from day) as y from t order by 2',
  "select text, count(distinct i64) filter (where text like '_%') as a, median(double) as b, sum(money) + 1 as c from t" +
    ' group by all having min(day) is not null order by c limit 5',
]

const DIALECT: Dialect = {
  words: [
    ...'column literal call expression and or not isIn eq in case cast interval extract like between + . [] filter'.split(
      ' ',
    ),
    ...'limit offset tail count median countDistinct number date timestamp text point grid tiny AAAA /////w=='.split(
      ' ',
    ),
  ],
  wrappers: [
    ['{"op":"call","name":"-","operands":[', ']}'],
    ['{"op":"call","name":"not","operands":[', ']}'],
    ['{"op":"not","operand":', '}'],
    ['{"length":1,"children":[', ']}'],
  ],
}

let path: string | undefined

/** A task needs a file that has a name. */
function specimenPath(): string {
  if (path) return path
  const folder = mkdtempSync(join(tmpdir(), 'marquet-fuzz-'))
  process.on('exit', () => rmSync(folder, { recursive: true }))
  path = join(folder, 'types.parquet')
  writeFileSync(path, everyType())
  return path
}

async function drawTask(random: Random, queries: readonly string[]): Promise<ScanTask> {
  const scan = await query(random.pick(queries), { tables: { t: await open(specimenPath()) } })
  return (await collect(scan.plan()))[0]
}

/** A task is run, and its partial merged. Its file stays as it is, so that nothing else is ever opened. */
const task: Target = {
  share: 10,
  checkedShare: 0.1,
  seedsPerSpecimen: 20,
  async prepare(random) {
    const { file, ...sound } = await drawTask(random, QUERIES)
    return random => {
      const text = mutateJson(random, sound, DIALECT)
      return async () => {
        const run = runTask({ ...JSON.parse(text), file }, {}, { threads: 1 })
        return run.isAggregate ? mergePartials([await run.partial()]) : run.toArray()
      }
    }
  },
}

const partial: Target = {
  share: 10,
  checkedShare: 0.1,
  seedsPerSpecimen: 20,
  async prepare(random) {
    const sound = await runTask(await drawTask(random, QUERIES.slice(2))).partial()
    return random => {
      const text = mutateJson(random, sound, DIALECT)
      return () => mergePartials([JSON.parse(text)])
    }
  },
}

export const TASK_TARGETS: Record<string, Target> = { task, partial }
