// Walks the public API as package.json and the API reference list it, so that a new function or method is tested at once.
// The drop-ins are left out, since they take whatever the packages that they replace take, and so are errors' constructors.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Queue } from 'bullmq'
import { describe, expect, it } from 'vitest'
import * as arrow from '../../src/arrow/index.js'
import * as bullmq from '../../src/bullmq/index.js'
import { openDeltaTable } from '../../src/delta/index.js'
import * as iceberg from '../../src/iceberg/index.js'
import { readCsv, readJson } from '../../src/import/index.js'
import * as m from '../../src/index.js'
import { query } from '../../src/sql/index.js'
import * as writing from '../../src/write/index.js'
import { idFile } from '../dataset/trees.js'
import { DeltaBuilder } from '../delta/tables.js'
import { idTable } from '../iceberg/small-tables.js'
import { tempFolder } from '../support/temp-folder.js'

type Callable = (...given: unknown[]) => unknown
type Members = Record<string, unknown>

const REFERENCE = readdirSync('docs/reference/api')
  .filter(page => !page.startsWith('parquet'))
  .map(page => readFileSync(join('docs/reference/api', page), 'utf8'))
  .join('')
const SOURCES = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter(path => path.endsWith('.ts') && !path.startsWith('compat'))
  .map(path => ({ path, text: readFileSync(join('src', path), 'utf8') }))
const load = (path: string): Promise<Members> => import(new URL(`../../src/${path}`, import.meta.url).href)

/** The names of the parameters of the signature that `text` starts with. */
function parametersOf(text: string): string[] {
  let depth = 0
  let list = ''
  for (const character of text.replaceAll('=>', '')) {
    if ('>)}]'.includes(character)) depth--
    if (depth === 0 && character === ')') break
    if (list !== '' ? depth === 1 : depth === 0 && character === '(') list += character
    if ('<({['.includes(character)) depth++
  }
  return list.match(/[.\w]+(?=\??:)/g) ?? []
}

interface Callee {
  readonly parameters: readonly string[]
  call(given: unknown[]): unknown
}
const callees = new Map<string, Callee>()

for (const subpath of Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).exports)) {
  if (subpath === './package.json' || subpath.includes('compat')) continue
  for (const [name, value] of Object.entries(await load(`${subpath}/index.ts`))) {
    if (typeof value !== 'function' || /^[A-Z]/.test(name)) continue
    const start = REFERENCE.search(new RegExp(`^function ${name}[<(]`, 'm'))
    // A constant's type has a name of its own, and no optional parameter.
    const parameters = start < 0 ? Array(value.length).fill('value') : parametersOf(REFERENCE.slice(start))
    callees.set(name, { parameters, call: given => value(...given) })
  }
}

for (const [, name, body] of REFERENCE.matchAll(/^### (\w+)\n([\s\S]*?)(?=^#{1,3} )/gm)) {
  const declaration = new RegExp(`^export class ${name}\\b`, 'm')
  // Of two classes with one name, the public one has all the members.
  const members = [...body.matchAll(/^#### \w+\.(\w+)\n\n```ts\n(static )?/gm)]
  const kinds = await Promise.all(
    SOURCES.filter(({ text }) => declaration.test(text)).map(async ({ path }) => (await load(path))[name]),
  )
  const ownerIn = (kind: unknown, isStatic: unknown): Members =>
    (isStatic ? kind : (kind as Members).prototype) as Members
  const kind = kinds.find(some => members.every(([, member, isStatic]) => member in ownerIn(some, isStatic)))
  if (!kind && kinds.length > 0) throw new Error(`no class ${name} has the members that the reference gives`)
  for (const { 1: member, 2: isStatic, index } of kind ? members : []) {
    const method = ownerIn(kind, isStatic)[member] as Callable
    // JSON.stringify passes a key.
    if (member === 'toJSON') continue
    callees.set(`${name}.${member}`, {
      parameters: parametersOf(body.slice(index)),
      call: given => (member === 'constructor' ? Reflect.construct(method, given) : method(...given)),
    })
  }
}

/** The message of whatever a call throws, rejects with or fails its first step with. */
async function faultOf(call: () => unknown): Promise<string> {
  try {
    const result = (await call()) as Partial<AsyncIterator<unknown>> | undefined
    await result?.next?.()
    return ''
  } catch (error) {
    return `${(error as Error).name}: ${(error as Error).message}`
  }
}

const SURPLUS = /^InvalidArgumentError: too many arguments/
const junk = (count: number): unknown[] => Array(count).fill(true)

it('finds functions and methods of every kind', () => {
  const some = [
    'eq',
    'open',
    'inspect',
    'distribute',
    'Scan.where',
    'FileLayout.pages',
    'Timestamp.constructor',
    'Schema.parse',
  ]
  expect([...callees.keys()]).toEqual(expect.arrayContaining(some))
  expect(callees.get('Scan.aggregate')?.parameters).toEqual(['aggregates', 'options'])
})

it.each([...callees])('%s takes the arguments that it declares, and no more', async (_, { parameters, call }) => {
  const isOpenEnded = parameters.at(-1)?.startsWith('...')
  expect(await faultOf(() => call([...junk(isOpenEnded ? 9 : parameters.length), undefined]))).not.toMatch(SURPLUS)
  if (!isOpenEnded) expect(await faultOf(() => call(junk(parameters.length + 1)))).toMatch(SURPLUS)
})

const folder = tempFolder()
const path = folder.write('a.parquet', idFile(1, 2, 3))
const tablePath = idTable([1]).writeTo(join(folder.path, 'table'))
const [dataset, table] = [await m.open(path), await iceberg.openTable(tablePath)]
const deltaPath = new DeltaBuilder().write()
const deltaTable = await openDeltaTable(deltaPath)
const scan = dataset.scan()
const { value: task } = await scan.plan().next()
const queue = { addBulk() {} } as unknown as Queue
const CATALOG = 'http://127.0.0.1/catalog'
const fetch = async (): Promise<Response> => Response.json({ defaults: {}, overrides: {} })
const catalog = await iceberg.openCatalog(CATALOG, { fetch })
const n = m.count()

describe('an unknown option', () => {
  const CALLS: Record<string, (options: never) => unknown> = {
    'open options': options => m.open(path, options),
    'runTask access': access => m.runTask(task, access),
    'runTask options': options => m.runTask(task, {}, options),
    'Dataset.scan options': options => dataset.scan(options),
    'Scan.aggregate options': options => scan.aggregate({ n }, options),
    'Scan.batches options': options => scan.batches(options),
    'Scan.explain options': options => scan.explain(options),
    'Scan.groups options': options => scan.groups({ n }, options),
    'asc options': options => m.asc('id', options),
    'desc options': options => m.desc('id', options),
    'count options': options => m.count('id', options),
    'readCsv options': options => readCsv(path, options),
    'readJson options': options => readJson(path, options),
    'query options': options => query('select * from t', options),
    'Scan.plan options': options => scan.plan(options),
    'SchemaElement.constructor fields': fields => new m.SchemaElement(fields),
    'Scan.sample options': options => scan.sample(1, options),
    'toArrowStream options': options => arrow.toArrowStream(scan, options),
    'toArrowTable options': options => arrow.toArrowTable(scan, options),
    'toArrowTable extraction': extraction => arrow.toArrowTable(scan, {}, extraction),
    'openTable options': options => iceberg.openTable(tablePath, options),
    'IcebergTable.scan options': options => table.scan(options),
    'openCatalog options': (options: object) => iceberg.openCatalog(CATALOG, { fetch, ...options }),
    'Catalog.listNamespaces options': options => catalog.listNamespaces(undefined, options),
    'Catalog.listTables options': options => catalog.listTables('db', options),
    'Catalog.loadTable options': options => catalog.loadTable('db.t', options),
    'Catalog.createNamespace options': options => catalog.createNamespace('db', options),
    'Catalog.dropNamespace options': options => catalog.dropNamespace('db', options),
    'Catalog.createTable options': options => catalog.createTable('db.t', options),
    'Catalog.dropTable options': options => catalog.dropTable('db.t', options),
    'createTable options': options => iceberg.createTable(join(folder.path, 'new'), options),
    'IcebergTable.append options': options => table.append([], options),
    'IcebergTable.appendFiles options': options => table.appendFiles([], options),
    'IcebergTable.compact options': options => table.compact(options),
    'IcebergTable.delete options': options => table.delete('id = 1', options),
    'IcebergTable.evolve options': options => table.evolve(schema => schema, options),
    'IcebergTable.expireSnapshots options': options => table.expireSnapshots(options),
    'IcebergTable.overwrite options': options => table.overwrite([], options),
    'IcebergTable.writeFiles options': options => table.writeFiles([], options),
    'Schema.addColumn options': options => table.schema.addColumn('more', 'long', options),
    'openDeltaTable options': options => openDeltaTable(deltaPath, options),
    'DeltaTable.history options': options => deltaTable.history(options),
    'DeltaTable.scan options': options => deltaTable.scan(options),
    'createWriter options': options => writing.createWriter(join(folder.path, 'out'), options),
    'write options': options => writing.write(join(folder.path, 'out'), scan, options),
    'writeBytes options': options => writing.writeBytes(scan, options),
    'distribute options': options => bullmq.distribute(scan, queue, options),
    'DistributedScan.aggregate options': options => bullmq.distribute(scan, queue).aggregate({ n }, options),
    'createProcessor options': options => bullmq.createProcessor(options),
  }
  const declared = [...callees].flatMap(([name, { parameters }]) =>
    parameters
      .filter(parameter => /options|access|extraction|fields/.test(parameter))
      .map(parameter => `${name} ${parameter}`),
  )

  it('is tried wherever options are taken', () => expect(Object.keys(CALLS).sort()).toEqual(declared.sort()))

  it.each<[string, (options: never) => unknown]>([
    ...Object.entries(CALLS),
    ['an aggregate', (more: object) => scan.aggregate({ n: { ...n, ...more } })],
    [
      'a logical type',
      (more: object) =>
        m.FileSchema.builder('m')
          .primitive('g', 'BYTE_ARRAY', 'OPTIONAL', { type: 'GEOMETRY', ...more })
          .build(),
    ],
  ])('is refused in %s', async (_, call) => {
    expect(await faultOf(() => call({ misspelt: true } as never))).toMatch(/^InvalidArgumentError: .*no "misspelt"/)
  })
})

describe('ordinary JavaScript', () => {
  it('may give a function of one argument to map', () => {
    expect(['a', 'b'].map(m.count)).toEqual([m.count('a'), m.count('b')])
    expect([Number.NaN, undefined].map(m.stringify)).toEqual(['"NaN"', 'null'])
    expect(['id', 'other'].filter(table.schema.hasName, table.schema)).toEqual(['id'])
  })

  it('is told what to write where the index would be taken for an argument', async () => {
    await expect([path].map(m.open as Callable)[0]).rejects.toThrow('pass x => open(x)')
    expect(() => ['a'].map(m.lt)).toThrow('pass x => lt(x')
  })

  it('may leave JSON.stringify to call toJSON', () => {
    expect(JSON.stringify({ at: new m.Timestamp(0, 0, true, 3) })).toBe('{"at":"1970-01-01T00:00:00.000Z"}')
  })

  it('gets a rejection from an async method', async () => {
    await expect(Reflect.apply(scan.toArray, scan, [{ limit: 1 }])).rejects.toThrow(/toArray takes at most 0/)
  })
})

it('refuses an offset after a limit, and says to swap them', async () => {
  for (const limited of [scan.limit(1), scan.limit(2).tail(1).select('id')])
    expect(() => limited.offset(1)).toThrow(/offset cannot follow limit: swap them/)
  expect(await scan.offset(1).limit(1).toArray()).toEqual([{ id: 2 }])
})
