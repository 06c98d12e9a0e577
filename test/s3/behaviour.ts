// What must hold against any S3. It runs against the mock and against a real server, which keeps the mock honest.

import { inspect } from 'node:util'
import { describe, expect, it } from 'vitest'
import { CorruptFileError, count, type OpenOptions, open, SourceError, sum } from '../../src/index.js'
import { expectError, outputOf, run } from '../cli/marquet.js'
import { treeMaker } from '../dataset/trees.js'
import { fileOf } from '../support/one-column.js'
import { expectFailure, range, readRows, readValues } from '../support/reading.js'
import { INT32, required } from '../support/writer/index.js'
import type { Store } from './store.js'

const TREE = {
  '10.parquet': 1,
  '9.parquet': 2,
  'B.parquet': 3,
  'a.parquet': 4,
  'a/deep/part': 5,
  'a/x.parquet': 6,
  'ab/_k=1/y.parquet': 7,
  _SUCCESS: '',
  '.a.parquet.crc': 'junk',
  '_temporary/0.parquet': 'junk',
  'a/_metadata.parquet': 'junk',
}
const PATTERNS = ['', 'a', 'a/', '*.parquet', '?.parquet', '{a,9}.parquet', '[0-9]*', '*/*.parquet', '**/*.parquet']
const MORE_PATTERNS = ['**', 'a*', '*/deep', 'a/**', '{a/deep,ab}/*', '@(a|B).parquet', 'a/d*/']
const ODD_NAMES = ['a b', 'a+b', 'a%20b', '100%', 'a#b', 'a?b', "a&b=<c>'(!)", '[ab]', 'a*', 'é', '😀', 'ｚ']

export async function describeStore({ s3, bucket }: Store): Promise<void> {
  const [root, odd] = await Promise.all([
    bucket(TREE),
    bucket(Object.fromEntries(ODD_NAMES.map((name, id) => [`${name}/${name}`, id]))),
  ])
  const tree = treeMaker()
  const local = tree(TREE)

  async function requestsFor(source: string | string[], options: OpenOptions = { s3 }): Promise<string[]> {
    const urls: string[] = []
    function counting(url: string, init: RequestInit): Promise<Response> {
      urls.push(url)
      return fetch(url, init)
    }
    await (await open(source, { ...options, fetch: counting })).scan().toArray()
    return urls
  }

  it("checks a folder's footers by one listing in a second scan", async () => {
    const urls: string[] = []
    function counting(url: string, init: RequestInit): Promise<Response> {
      urls.push(url)
      return fetch(url, init)
    }
    const scan = (await open(`${root}/a/`, { s3, fetch: counting })).scan()
    await scan.toArray()
    urls.length = 0
    expect(await scan.aggregate({ n: count() })).toEqual({ n: 2 })
    expect(urls).toEqual([expect.stringContaining('list-type')])
  })

  describe('keys', () => {
    it('cost one request each where the file is small', async () => {
      expect(await requestsFor([`${root}/a.parquet`, `${root}/9.parquet`])).toHaveLength(2)
    })

    it.each(ODD_NAMES)('may be called %s, as may folders', async name => {
      for (const path of [`${name}/${name}`, name, `${name}/`])
        expect(await readValues(`${odd}/${path}`, { s3 })).toEqual([ODD_NAMES.indexOf(name)])
    })

    it('are decoded from a URL object', async () => {
      expect(await readValues(new URL(`${odd}/a b/a%20b`), { s3 })).toEqual([0])
    })

    it('are read by ranges, on threads too', async () => {
      const large = await bucket({ f: fileOf(required('id', INT32), range(200_000), { rowGroupRows: 50_000 }) })
      const scan = (await open(`${large}/f`, { s3 })).scan({ threads: 2 })
      expect(await scan.aggregate({ total: sum('id') })).toEqual({ total: 19_999_900_000n })
      expect(await scan.where('id = 77').toArray()).toEqual([{ id: 77 }])
      expect(JSON.stringify(await scan.explain())).not.toContain(s3.credentials.accessKeyId)
    })

    it('need neither credentials nor permission to list', async () => {
      const shared = await bucket({ 'd/f': 1 }, { isPublic: true, deniesListing: true })
      const options = { s3: { endpoint: s3.endpoint, anonymous: true } }
      expect(await requestsFor(`${shared}/d/f`, options)).toHaveLength(1)
      for (const path of ['d/', 'd/*'])
        await expectFailure(readRows(`${shared}/${path}`, options), SourceError, /anonymous listing is denied/)
    })
  })

  describe('folders and globs', () => {
    it.each([...PATTERNS, ...MORE_PATTERNS])('give for "%s" what local ones give', async pattern => {
      expect(await readRows(`${root}/${pattern}`, { s3 })).toEqual(await readRows(`${local}/${pattern}`))
    })

    it('come in code-unit order', async () => {
      expect((await open(odd, { s3 })).files).toEqual(ODD_NAMES.map(name => `${odd}/${name}/${name}`).sort())
    })

    it('list no deeper than a pattern needs', async () => {
      const listings = (await requestsFor(`${root}/a*.parquet`)).filter(url => url.includes('list-type'))
      expect(listings).toEqual([expect.stringContaining('prefix=a&delimiter=%2F')])
    })

    it('pass over the objects that stand for folders', async () => {
      const marked = await bucket({ 't/': '', 't/a/': '', 't/a/f': 1, 't/b_$folder$': '', 't/b/f': 2 })
      for (const path of ['t', 't/*', 't/**']) expect(await readValues(`${marked}/${path}`, { s3 })).toEqual([1, 2])
    })

    it('make columns of the Hive folders below the source', async () => {
      const hive = await bucket({ 'v=1/y=2024/c=a%2Fb/f': 1, 'v=1/y=2025/c=d/f': 2 })
      const rows = [
        { id: 1, y: 2024n, c: 'a/b' },
        { id: 2, y: 2025n, c: 'd' },
      ]
      for (const path of ['v=1', 'v=1/y=*/*/f']) expect(await readRows(`${hive}/${path}`, { s3 })).toEqual(rows)
      expect(await readRows(`${hive}/v=1/y=2025/c=d/f`, { s3 })).toEqual([{ id: 2 }])
    })

    it('refuse Delta Lake and Hudi tables, unless a glob inside one names its files', async () => {
      const lake = await bucket({ 'd/f': 1, 'd/_delta_log/0.json': '{}', 'h/f': 2, 'h/.hoodie/p': 'x' })
      await expectFailure(open(`${lake}/d`, { s3 }), SourceError, /\/d\/: it is a Delta Lake table/)
      await expectFailure(open(`${lake}/h*`, { s3 }), SourceError, /Hudi/)
      await expectFailure(open(`${lake}/*/*`, { s3 }), SourceError, /\/d\/: it is a Delta Lake table/)
      expect(await readValues([`${lake}/d/*`, `${lake}/h/*`], { s3 })).toEqual([1, 2])
    })

    it.each(['_delta_log/0.json', '.hoodie/p', 'metadata/0-a.metadata.json'])(
      'refuse a folder below %s',
      async mark => {
        for (const table of ['', 'db/t/']) {
          const lake = await bucket({ [table + mark]: '{}', [`${table}a=1/b=2/f`]: 1 })
          for (const path of ['a=1', 'a=1/b=2/'])
            await expectFailure(open(`${lake}/${table}${path}`, { s3 }), SourceError, /it lies inside/)
          expect(await readValues(`${lake}/${table}a=1/**`, { s3 })).toEqual([1])
        }
      },
    )

    it('take no table from names that only look alike', async () => {
      const lake = await bucket({ '_delta_log_old/0.json': '{}', '.hoodie.bak': 'x', 'metadata/notes': 'x', 'd/f': 1 })
      expect(await readValues(`${lake}/d`, { s3 })).toEqual([1])
    })

    it('pass over stray files, and open no data file to tell', async () => {
      const strays = ['README.md', 'manifest', 'venue_manifest', 'schema.json', 'a.parquet.crc', 'k=1/rows.csv.gz']
      const data = { 'k=1/000000_0': 1, 'k=1/a.parquet': 2, 'k=1/misnamed.json': 3 }
      const files = {
        ...data,
        ...Object.fromEntries(strays.map(name => [name, 'something else'])),
        'k=1_$folder$': '',
        'e.txt': '',
      }
      const remote = await bucket(files)
      for (const folder of [remote, tree(files)]) {
        for (const path of ['', '*', '**']) expect(await readValues(`${folder}/${path}`, { s3 })).toEqual([1, 2, 3])
        await expectFailure(readRows([`${folder}/k=1`, `${folder}/README.md`], { s3 }), CorruptFileError, /README/)
      }
      expect((await requestsFor(`${remote}/`)).filter(url => /000000_0$|a\.parquet$/.test(url))).toHaveLength(2)
    })

    it.each([
      ['b.parquet', ''],
      ['b.parquet.gz', 'something else'],
      ['000001_0', ''],
      ['b.json', 'PAR1 and then cut'],
    ])('fail at a damaged %s', async (name, content) => {
      const files = { 'a.parquet': 1, [name]: content }
      for (const folder of [await bucket(files), tree(files)])
        await expectFailure(readRows(`${folder}/`, { s3 }), CorruptFileError, new RegExp(name))
    })
  })

  describe('failures', () => {
    const withKeys = (change: object): OpenOptions['s3'] => ({ ...s3, credentials: { ...s3.credentials, ...change } })
    it.each<[RegExp, string, OpenOptions['s3']]>([
      [/absent: there is no such key or folder \(HTTP 404\)/, `${root}/absent`, s3],
      [/absent\/: the folder holds no data files/, `${root}/absent/`, s3],
      [/\*\.csv: no file matches/, `${root}/*.csv`, s3],
      [/no such bucket/, 's3://absent/f', s3],
      [/no such bucket/, 's3://absent', s3],
      [/anonymous access is denied/, `${root}/a.parquet`, { endpoint: s3.endpoint }],
      [/does not know the access key id/, `${root}/a.parquet`, withKeys({ accessKeyId: 'unknown-id' })],
      [/check the secret access key/, root, withKeys({ secretAccessKey: 'wrong-secret' })],
      [/in region us-east-1, not eu-west-2; set s3.region/, `${root}/a.parquet`, { ...s3, region: 'eu-west-2' }],
    ])('say %s, and show no secret', async (message, source, options) => {
      const opening = open(source, { s3: options })
      await expectFailure(opening, SourceError, message)
      expect(inspect(await opening.catch(error => error))).not.toMatch(/-id\b|-secret|Signature=|list-type/)
    })
  })

  it('serves the command through the AWS variables', async () => {
    const env = {
      AWS_ENDPOINT_URL: s3.endpoint,
      AWS_ACCESS_KEY_ID: s3.credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: s3.credentials.secretAccessKey,
    }
    expect(await outputOf(['cat', `${root}/a/**`], { env })).toBe('{"id":5}\n{"id":6}\n')
    expectError(await run(['cat', `${root}/absent`], { env }), 1, /no such key/)
  })
}
