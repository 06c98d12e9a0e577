import { inspect } from 'node:util'
import { describe, expect, it } from 'vitest'
import { DecryptionError, InvalidArgumentError, open } from '../../src/index.js'
import { expectError, outputOf, run } from '../cli/marquet.js'
import { expectFailure, readRows } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { marquet, tasksSent } from '../threads/built.js'
import { encryptedFile, FOOTER, KEYS, key, plainFile, ROWS, SALARY, spellingsOf, TAGS } from './files.js'

const folder = tempFolder()
const bytes = encryptedFile()
const path = folder.write('secret.parquet', bytes)
const BY_METADATA = { footer: FOOTER, salary: SALARY, 'tags.list.element': TAGS }
const hex = (secret: Uint8Array) => Buffer.from(secret).toString('hex')

function expectNoKeyIn(text: string): void {
  for (const spelling of [FOOTER, SALARY, TAGS].flatMap(spellingsOf)) expect(text).not.toContain(spelling)
}

it.each([
  ['no key', bytes, undefined, /footer key, which was not given/],
  ['a wrong footer key', bytes, { footer: SALARY }, /footer cannot be decrypted: the key/],
  ['a wrong column key', bytes, { ...KEYS, columns: { salary: TAGS } }, /column salary, row group 0: .*the key/],
  ['a wrong signing key', encryptedFile({ plaintextFooter: true }), { footer: SALARY }, /signature/],
  [
    'no signing key from the callback',
    encryptedFile({ plaintextFooter: true }),
    { retrieve: () => undefined },
    /signature/,
  ],
  ['a file that is not encrypted', plainFile(), KEYS, /not encrypted; allowPlaintext/],
  [
    'a plaintext column under an unchecked footer, in place of one whose key was given',
    encryptedFile({
      plaintextFooter: true,
      columnKeys: { id: null, name: null, salary: null, 'tags.list.element': null },
    }),
    { columns: { salary: SALARY } },
    /column salary.*not encrypted/,
  ],
  ['another AAD prefix', encryptedFile({ aadPrefix: 'a' }), { ...KEYS, aadPrefix: 'b' }, /another AAD prefix/],
  ['a prefix for a file with none', bytes, { ...KEYS, aadPrefix: 'b' }, /the file has none/],
  ['no AAD prefix', encryptedFile({ aadPrefix: 'a', hidesAadPrefix: true }), KEYS, /AAD prefix.*none was given/],
  [
    'a wrong AAD prefix',
    encryptedFile({ aadPrefix: 'a', hidesAadPrefix: true }),
    { ...KEYS, aadPrefix: 'b' },
    /AAD prefix is wrong/,
  ],
])('refuses %s, and shows no key', async (_, file, keys, message) => {
  await expectFailure(readRows(file, { keys }), DecryptionError, message)
  expectNoKeyIn(inspect(await readRows(file, { keys }).catch(error => error), { depth: 9 }))
})

it.each([
  hex(FOOTER),
  { footer: hex(FOOTER) },
  { columns: hex(FOOTER) },
  { columns: { a: hex(FOOTER) } },
  { footer: key(1, 15) },
  { retrieve: () => hex(FOOTER) },
])('refuses what is no key, without showing it (%#)', async keys => {
  const error = await readRows(bytes, { keys }).catch(error => error)
  expect(error).toBeInstanceOf(InvalidArgumentError)
  expectNoKeyIn(error.message)
})

it('takes stored and supplied AAD prefixes, also for each file', async () => {
  expect(await readRows(encryptedFile({ aadPrefix: 'é' }), { keys: KEYS })).toEqual(ROWS)
  const parts = ['0', '1'].map(part =>
    folder.write(`parts/${part}`, encryptedFile({ aadPrefix: `part ${part}`, hidesAadPrefix: true })),
  )
  expect(await readRows(parts, { keys: { ...KEYS, aadPrefix: file => `part ${file.at(-1)}` } })).toEqual([
    ...ROWS,
    ...ROWS,
  ])
})

it('reads plaintext files beside encrypted ones on request', async () => {
  expect(await readRows([bytes, plainFile()], { keys: { ...KEYS, allowPlaintext: true } })).toEqual([...ROWS, ...ROWS])
})

it('reads a plaintext column whose key was given, on request or under a signature', async () => {
  const file = encryptedFile({ plaintextFooter: true })
  for (const keys of [{ footer: FOOTER }, { allowPlaintext: true }]) {
    const dataset = await open(file, { keys: { ...keys, columns: { id: SALARY } } })
    expect(await dataset.scan().select('id').toArray()).toEqual(ROWS.map(({ id }) => ({ id })))
  }
})

it('asks the callback once for each key that it needs', async () => {
  const asked: unknown[] = []
  async function retrieve({ metadata, file, column }) {
    asked.push([file, column])
    return BY_METADATA[Buffer.from(metadata).toString()]
  }
  const scan = (await open(path, { keys: { retrieve } })).scan()
  expect(await scan.select('name', 'salary').toArray()).toEqual(ROWS.map(({ name, salary }) => ({ name, salary })))
  expect(asked).toEqual([
    [path, undefined],
    [path, 'salary'],
  ])
})

it('asks again after the callback has failed', async () => {
  const cause = new Error(`no access to ${hex(SALARY)}`)
  const answers = [() => Promise.reject(cause), () => SALARY]
  const scan = (await open(bytes, { keys: { footer: FOOTER, retrieve: () => answers.shift()() } }))
    .scan()
    .select('salary')
  const error = await scan.toArray().catch(error => error)
  expect(error).toMatchObject({ code: 'DECRYPTION', cause, place: { column: 'salary' } })
  expectNoKeyIn(error.message)
  expect(await scan.toArray()).toHaveLength(120)
})

it('stops waiting for the callback when it is aborted', async () => {
  const controller = new AbortController()
  const retrieve = () => new Promise<undefined>(() => controller.abort('enough'))
  await expect(open(bytes, { keys: { retrieve }, signal: controller.signal })).rejects.toBe('enough')
})

it('lets the caller wipe its keys', async () => {
  const [footer, salary] = [FOOTER, SALARY].map(secret => Buffer.from(secret))
  const file = await open(bytes, { keys: { footer, columns: { salary, tags: TAGS } } })
  for (const secret of [footer, salary]) secret.fill(0)
  expect(await file.scan().toArray()).toEqual(ROWS)
})

it('decrypts on workers, with no key in a task, an explanation or the dataset', async () => {
  const file = await marquet.open(path, { keys: KEYS })
  const scan = file.scan({ threads: 2 })
  expect(await scan.toArray()).toEqual(ROWS)
  expect(tasksSent()).not.toEqual([])
  expectNoKeyIn(
    JSON.stringify([tasksSent(), await scan.explain()]) +
      inspect([file, scan], { depth: 9, compact: true }).replaceAll(/\s/g, ''),
  )

  const at = (await file.metadata()).rowGroups[0].columns[1].metaData.dataPageOffset + 20
  const changed = await marquet.open(folder.write('changed.parquet', bytes.with(at, bytes[at] ^ 1)), { keys: KEYS })
  await expectFailure(
    changed.scan({ threads: 2 }).toArray(),
    marquet.DecryptionError,
    /column name, row group 0, page 0/,
  )
})

describe('the command', () => {
  const expected = `${JSON.stringify(ROWS[1])}\n`
  const second = ['cat', path, '--where', 'id = 1']
  const keyFile = (keys: unknown) => [
    '--key-file',
    folder.write('keys.json', typeof keys === 'string' ? keys : JSON.stringify(keys)),
  ]

  it('takes keys from flags and from a file', async () => {
    const columns = { salary: hex(SALARY), tags: hex(TAGS) }
    const flags = Object.entries(columns).flatMap(pair => ['--column-key', pair.join('=')])
    expect(await outputOf([...second, '--footer-key', hex(FOOTER), ...flags])).toBe(expected)
    expect(
      await outputOf([...second, ...keyFile(`\ufeff${JSON.stringify({ footer: hex(FOOTER), columns })}\r\n`)]),
    ).toBe(expected)
    const metadata = Object.fromEntries(Object.entries(BY_METADATA).map(([name, secret]) => [name, hex(secret)]))
    expect(await outputOf([...second, ...keyFile({ metadata })])).toBe(expected)
  })

  it.each([
    [() => ['--footer-key', `${hex(FOOTER)}0`], /hexadecimal/],
    [() => ['--column-key', hex(SALARY)], /PATH=HEX/],
    [() => ['--column-key', 'salary', hex(SALARY)], /PATH=HEX/],
    [() => [`--footerkey=${hex(FOOTER)}`], /unknown option/],
    [() => ['--limit', `--footer-key=${hex(FOOTER)}`], /whole number/],
    [() => ['--key-file', hex(FOOTER)], /cannot be read/],
    [() => keyFile(`footer: ${hex(FOOTER)}`), /must hold JSON/],
    [() => keyFile({ [hex(FOOTER)]: 1 }), /must hold JSON/],
  ])('shows no key for wrong usage (%#)', async (flags, message) => {
    const outcome = await run([...second, ...flags()])
    expectError(outcome, 2, message)
    expectNoKeyIn(outcome.stderr)
  })

  it('shows no key that it takes for a file', async () => {
    const outcome = await run([...second, '--column-key', `salary=${hex(SALARY)}`, `tags=${hex(TAGS)}`])
    expectError(outcome, 1, /tags=…: no such file/)
    expectNoKeyIn(outcome.stderr)
  })
})

it.each([
  ['in plaintext', { 'st.inner.open': null }],
  ["under the footer's key", {}],
])("tells a struct's nulls from a leaf %s, without the key of the one before it", async (_, columnKeys) => {
  const inner = w.group(w.required('secret', w.INT32), w.required('open', w.INT32))
  const file = w.writeParquet(
    [w.required('id', w.INT32), w.optional('st', w.group(w.required('secret', w.INT32), w.required('inner', inner)))],
    [
      { id: 0, st: { secret: 1, inner: { secret: 2, open: 3 } } },
      { id: 1, st: null },
    ],
    { encryption: { footerKey: FOOTER, columnKeys: { 'st.secret': SALARY, 'st.inner.secret': TAGS, ...columnKeys } } },
  )
  const scan = (await open(file, { keys: { footer: FOOTER } })).scan().select('id')
  expect(await scan.where('st is null').toArray()).toEqual([{ id: 1 }])
  expect(await scan.where('st is not null').toArray()).toEqual([{ id: 0 }])
})
