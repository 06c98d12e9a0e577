// Delta's commits, checkpoints and deletion vectors, and its stored tasks, each as part of a table's scan.

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type DeltaTable, type DeltaVersionOptions, openDeltaTable } from '../../../src/delta/index.js'
import { deltaTableAt } from '../../../src/delta/table.js'
import { runTask, type ScanTask, SourceError } from '../../../src/index.js'
import { type ByteSource, memorySource } from '../../../src/io/byte-source.js'
import { type Entry, Store, StorePath } from '../../../src/io/store.js'
import type { Random } from '../../kernels/random.js'
import { roaring64, vectorBlob } from '../../support/iceberg/index.js'
import { collect } from '../../support/reading.js'
import {
  type Action,
  checkpointOf,
  logName,
  type SampleDelta,
  START_MS,
  sampleDelta,
  VECTOR_FILE,
  writeSample,
  z85,
} from '../../support/sample-delta.js'
import * as w from '../../support/writer/index.js'
import type { Target } from '../harness/trial.js'
import { mutateBytes, mutateInPlace } from '../mutate/bytes.js'
import { type Dialect, jsonOf, mutateJson } from '../mutate/json.js'
import { mutateText } from '../mutate/text.js'
import { dissect, footerOf } from '../parquet/anatomy.js'
import { inFooter, inHeader, inPage } from '../parquet/damage.js'
import { drawQuery, leavesOf } from '../queries.js'

const PARTITIONS = [
  ['string', 'Oslo', 'é😀'],
  ['binary', 'a', '\u0001'],
  ['boolean', 'true', 'false'],
  ['byte', '1', '-128'],
  ['long', '9007199254740993', '-1'],
  ['float', '1.5E10', 'NaN'],
  ['decimal(30,2)', '1.25', '1E+3'],
  ['date', '2024-01-31', '0001-01-01'],
  ['timestamp', '2024-01-31 13:45:00.123456', '2024-01-31T13:45:00Z'],
  ['timestamp_ntz', '2024-01-31 13:45:00', '1969-12-31 23:59:59.9'],
] as const

const LOG: Dialect = {
  words: [
    ...PARTITIONS.flat(),
    ...'struct array map variant void short double decimal(38,39) varchar(3) name id none u i p col-1 col-2 col-4'.split(
      ' ',
    ),
    ...'key place city typeWidening v2Checkpoint % %ff ../2.parquet file:/2.parquet 2.parquet __proto__'.split(' '),
  ],
  wrappers: [
    ['{"type":"array","containsNull":true,"elementType":', '}'],
    ['{"type":"map","keyType":"string","valueContainsNull":true,"valueType":', '}'],
    [
      '{"type":"struct","fields":[{"name":"a","metadata":{"delta.columnMapping.id":#,"delta.columnMapping.physicalName":"col-3"},"type":',
      '}]}',
    ],
    ['{"col-2":', '}'],
  ],
}

/** As docs/concepts/safety.md advises. */
const FOR_UPLOADS = { expansion: 100_000, memoryBytes: 256e6 }

type Files = Record<string, Uint8Array>

/** A damaged path could name any host or file, so paths are only ever looked up. */
class MemoryStore extends Store {
  readonly #files: ReadonlyMap<string, Uint8Array>
  readonly #lists: boolean

  constructor(files: Files, lists: boolean) {
    super()
    this.#files = new Map(Object.entries(files).map(([name, bytes]) => [`t/${name}`, bytes]))
    this.#lists = lists
  }

  nameOf = (path: string): string => path
  open = async (path: string): Promise<ByteSource> => memorySource(await this.readAll(path))
  readIfPresent = async (path: string): Promise<Uint8Array | undefined> => this.#files.get(path)

  readAll = async (path: string): Promise<Uint8Array> =>
    this.#files.get(path) ?? Promise.reject(new SourceError('there is no such file', { file: path }))

  async list(folder: string): Promise<Entry[] | undefined> {
    if (!this.#lists) return undefined
    const inside = [...this.#files].filter(([path]) => path.startsWith(`${folder}/`))
    return inside.map(([path, { length }]) => ({ path: path.slice(folder.length + 1), size: length }))
  }
}

function openInMemory(files: Files, lists = true, version: DeltaVersionOptions = {}): Promise<DeltaTable> {
  const store = new MemoryStore(files, lists)
  const { open, readAll, nameOf } = store
  const storage = { open, readAll, nameOf, locationOf: nameOf, resolve: (path: string) => new StorePath(store, path) }
  return deltaTableAt(storage.resolve('t'), storage, { ...version, limits: FOR_UPLOADS })
}

const drawSample = (random: Random): SampleDelta =>
  sampleDelta({ mapping: random.pick(['name', 'id'] as const), partition: random.pick(PARTITIONS) })

/** Gives the files that take the place of the table's, or are added to them. */
type Damage = (random: Random) => Files

function tableTarget(share: number, damageOf: (sample: SampleDelta) => Damage | Promise<Damage>): Target {
  return {
    share,
    checkedShare: 0.05,
    async prepare(random) {
      const sample = drawSample(random)
      const leaves = await leavesOf(await openInMemory(sample.files))
      const damage = await damageOf(sample)
      return random => {
        const files = { ...sample.files, ...damage(random) }
        const query = drawQuery(random, leaves, { filterShare: 0.7 })
        const version = random.chance(0.9) ? {} : random.pick([{ snapshot: 1 }, { asOf: START_MS + 1e8 }])
        const [lists, readsHistory] = [random.chance(0.8), random.chance(0.2)]
        return async () => {
          const table = await openInMemory(files, lists, version)
          return [String(table.schema), await query(table), readsHistory && (await table.history())]
        }
      }
    },
  }
}

/** The same action, with damage inside the JSON that it holds as text: its schema or its statistics. */
function withDamagedText(random: Random, action: Action): Action {
  const [kind, key] = action.metaData ? ['metaData', 'schemaString'] : ['add', 'stats']
  const text = action[kind]?.[key] as string | undefined
  if (text === undefined) return action
  const damaged = random.chance(0.7) ? mutateJson(random, JSON.parse(text), LOG) : mutateText(random, text)
  return { [kind]: { ...action[kind], [key]: damaged } }
}

function damagedLines(random: Random, actions: readonly Action[]): Uint8Array {
  const lines = actions.map(jsonOf)
  const at = random.between(0, lines.length - 1)
  lines[at] = random.pick([
    () => mutateJson(random, actions[at], LOG),
    () => mutateJson(random, actions[at], LOG),
    () => jsonOf(withDamagedText(random, actions[at])),
    () => jsonOf(withDamagedText(random, actions[at])),
    () => mutateText(random, lines[at]),
  ])()
  const bytes = Buffer.from(lines.join('\n'))
  return random.chance(0.05) ? mutateBytes(random, bytes) : bytes
}

const JSON_CHECKPOINT = logName(2, 'checkpoint.00000000-0000-0000-0000-000000000000.json')

function inLog({ commits, checkpoint, files }: SampleDelta): Damage {
  const [protocol, metadata] = checkpoint
  const hint = { version: 1, size: 4, parts: 1, v2Checkpoint: { path: JSON_CHECKPOINT } }
  const sidecar = { '_delta_log/_sidecars/a.parquet': files[logName(1, 'checkpoint.parquet')] }
  return random => {
    if (random.chance(0.05)) return { '_delta_log/_last_checkpoint': Buffer.from(mutateJson(random, hint, LOG)) }
    if (random.chance(0.85)) return { [logName(2)]: damagedLines(random, [...commits[2], protocol, metadata]) }
    const actions = [protocol, metadata, { sidecar: { path: 'a.parquet' } }, commits[2][3]]
    return { ...sidecar, [JSON_CHECKPOINT]: damagedLines(random, actions) }
  }
}

/** A sound file in which one column has another type than the protocol gives it. */
function misshapenCheckpoint(random: Random, { checkpoint }: SampleDelta): Uint8Array {
  const shapes: [w.Field['type'], unknown][] = [
    [w.INT32, -1],
    [w.DOUBLE, 0.5],
    [w.STRING, '2.parquet'],
    [w.BINARY, Uint8Array.of(0xff)],
    [w.listOf(w.optional('element', w.INT32)), [1, null]],
    [w.mapOf(w.required('key', w.INT32), w.optional('value', w.INT32)), new Map([[1, 2]])],
    [w.group(w.optional('col-1', w.BOOLEAN)), { 'col-1': true }],
  ]
  const nested = ([name, ...rest]: string[]): [w.Field, unknown] => {
    const [inner, value] = rest.length > 0 ? nested(rest) : random.pick(shapes)
    if (rest.length === 0) return [w.optional(name, inner as w.Field['type']), value]
    return [w.optional(name, w.group(inner as w.Field)), { [rest[0]]: value }]
  }
  const paths = ['path', 'size', 'stats', 'partitionValues', 'deletionVector', 'deletionVector.offset']
  const parsed = ['', '.numRecords', '.minValues', '.minValues.col-1', '.nullCount.col-1'].map(
    rest => `stats_parsed${rest}`,
  )
  const [odd, value] = nested(random.pick([...paths, ...parsed]).split('.'))
  const sound = [w.optional('path', w.STRING), w.optional('size', w.INT64)].filter(({ name }) => name !== odd.name)
  const add = { path: checkpoint[3].add.path, size: 1n, [odd.name]: value }
  return w.writeParquet([w.optional('add', w.group(...sound, odd))], [{ add }, { add: null }])
}

async function inCheckpoint(sample: SampleDelta): Promise<Damage> {
  const name = logName(1, 'checkpoint.parquet')
  const file = sample.files[name]
  const anatomy = await dissect(file, footerOf(file), () => w.CODECS.uncompressed)
  const head = [...sample.checkpoint.slice(0, 2), { sidecar: { path: 'a.parquet' } }].map(jsonOf).join('\n')
  return random => {
    if (random.chance(0.6)) return { [name]: random.pick([inFooter, inHeader, inPage, inPage])(random, anatomy) }
    if (random.chance(0.5))
      return {
        [name]: checkpointOf(
          sample.checkpoint.map(action => (random.chance(0.4) ? withDamagedText(random, action) : action)),
        ),
      }
    return {
      [JSON_CHECKPOINT]: Buffer.from(head),
      '_delta_log/_sidecars/a.parquet': misshapenCheckpoint(random, sample),
    }
  }
}

/** The log gives a vector's size, so most keep theirs, and a checksum that fits. */
function inVectors({ commits, files }: SampleDelta): Damage {
  const [info, remove, { add }] = commits[2]
  return random => {
    if (random.chance(0.15)) return { [VECTOR_FILE]: mutateBytes(random, files[VECTOR_FILE]) }
    if (random.chance(0.5))
      return { [VECTOR_FILE]: w.concat([Uint8Array.of(1), vectorBlob(mutateInPlace(random, roaring64([0, 2])))]) }
    const data = vectorBlob(mutateBytes(random, roaring64([0]))).subarray(4, -4)
    const text = random.chance(0.8) ? z85(data) : mutateText(random, z85(data))
    const deletionVector = {
      storageType: random.pick([...'iiiup']),
      pathOrInlineDv: text,
      sizeInBytes: data.length,
      cardinality: 1,
    }
    return { [logName(2)]: Buffer.from([info, remove, { add: { ...add, deletionVector } }].map(jsonOf).join('\n')) }
  }
}

let scratch: string | undefined

/** A task needs files that have names. */
function onDisk({ files }: SampleDelta): string {
  if (!scratch) {
    const made = mkdtempSync(join(tmpdir(), 'marquet-fuzz-'))
    process.on('exit', () => rmSync(made, { recursive: true }))
    scratch = made
  }
  return writeSample(scratch, 't', files)
}

/** Whatever else a damaged task names is looked for in the table's file of vectors, so nothing else is ever opened. */
const task: Target = {
  share: 2,
  checkedShare: 0.1,
  async prepare(random) {
    const folder = onDisk(drawSample(random))
    const tasks = await collect((await openDeltaTable(folder)).scan().where('city is not null').plan())
    const sound = random.pick(tasks) as ScanTask & { delta: unknown; schema: unknown }
    const locate = (location: string) => (location === sound.file?.location ? location : join(folder, VECTOR_FILE))
    return random => {
      const member = random.pick(['delta', 'delta', 'schema'] as const)
      const text = mutateJson(random, sound[member], LOG)
      return async () => runTask({ ...sound, [member]: JSON.parse(text) }, { locate }, { threads: 1 }).toArray()
    }
  },
}

export const DELTA_TARGETS: Record<string, Target> = {
  'delta-log': tableTarget(5, inLog),
  'delta-checkpoint': tableTarget(3, inCheckpoint),
  'delta-vector': tableTarget(1, inVectors),
  'delta-task': task,
}
