import { inspect } from 'node:util'
import { expect, it } from 'vitest'
import { MarquetError, type OpenOptions, open } from '../../src/index.js'
import { run } from '../cli/marquet.js'
import { type RangeServer, rangeServer, type Script } from '../support/range-server.js'
import { FILE, readAll } from './files.js'

const signed = ({ url }: RangeServer): string =>
  `${url().replace('//', '//SECRETuser:SECRETword@')}?sig=SECRETsig#SECRET`
const options: OpenOptions = { headers: { 'x-key': 'Token SECRETkey' }, http: { attempts: 1 } }
const everythingIn = (value: unknown): string => inspect(value, { depth: 20, showHidden: true })

async function expectDiscreetFailure(work: Promise<unknown>): Promise<void> {
  const error = await work.catch((error: unknown) => error)
  expect(error).toBeInstanceOf(MarquetError)
  expect(everythingIn(error)).not.toMatch(/SECRET/)
}

it.each<[string, Script]>([
  ['a refusal', () => ({ status: 403 })],
  ['a failure in a scan', ({ index }) => (index ? { status: 500 } : {})],
  ['a cut body', () => ({ cutAfter: 5 })],
  ['a changed file', ({ index }) => ({ headers: { etag: `"${index}"` } })],
  ['a bad redirect', () => ({ status: 302, headers: { location: 'http://[?sig=SECRET' } })],
  ['a redirect loop', () => ({ status: 302, headers: { location: '/?sig=SECRET' } })],
])('shows none after %s', async (_, script) => {
  await expectDiscreetFailure(readAll(signed(await rangeServer(FILE, script)), options))
})

it('shows none for a damaged file or a malformed URL or header', async () => {
  const server = await rangeServer(FILE.subarray(0, 5000))
  await expectDiscreetFailure(open(signed(server), options))
  await expectDiscreetFailure(open('http://me:SECRET@[/a?SECRET'))
  await expectDiscreetFailure(open(server.url(), { headers: { key: 'SECRET\nSECRET' } }))
})

it("shows none that a custom fetch's error holds", async () => {
  async function custom(url: string, { headers }: RequestInit): Promise<Response> {
    const details = `${new URL(url).searchParams.get('sig')} ${JSON.stringify(headers)} SECRETkey`
    throw new Error(`${url} failed`, { cause: new Error(details) })
  }
  await expectDiscreetFailure(open(signed(await rangeServer(FILE)), { ...options, fetch: custom }))
})

it('shows none in names, rows or plans', async () => {
  const server = await rangeServer(FILE)
  const dataset = await open(signed(server), { ...options, fileNameColumn: 'file' })
  const scan = dataset.scan().where('id = 3').select('file')
  expect(dataset.files).toEqual([server.url()])
  expect(await scan.toArray()).toEqual([{ file: server.url() }])
  const explanation = await scan.explain()
  expect(everythingIn([dataset, scan, explanation, String(explanation)])).not.toMatch(/SECRET/)
})

it.each([['schema'], ['explain'], ['cat', '--stats', '--limit=1'], ['cat', '--where=nothing = 1']])(
  'shows none in the output of %s %s',
  async (command, ...flags) => {
    const server = await rangeServer(FILE)
    const outcome = await run([command, signed(server), '--header', 'X-Key: SECRETkey', ...flags])
    expect(server.hits).not.toEqual([])
    expect(everythingIn(outcome)).not.toMatch(/SECRET/)
  },
)
