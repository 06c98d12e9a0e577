import { expect, test } from 'vitest'
import { open } from '../../src/index.js'
import { everyType } from '../arrow/every-type.js'
import { outputOf } from '../cli/marquet.js'
import { tempFolder } from '../support/temp-folder.js'
import { group, INT32, optional, required, writeParquet } from '../support/writer/index.js'
import { codeOf, compile, inProject } from './compile.js'

const folder = tempFolder()

const interfaceOf = (input: Uint8Array): Promise<string> =>
  outputOf(['schema', '-', '--format', 'typescript'], { input })

test('typed rows narrow, and misspelt columns do not compile', () => {
  expect(compile(folder, [inProject('test/types/typed-rows.ts')])).toBe('')
})

test('computed columns, orders and groups are typed', () => {
  expect(compile(folder, [inProject('test/types/typed-queries.ts')])).toBe('')
})

test('sums, groups and arrays have the narrowest types that are true', () => {
  expect(compile(folder, [inProject('test/types/typed-values.ts')])).toBe('')
})

test.each([
  [['es2023', 'dom'], 'const'],
  [['es2023', 'dom', 'esnext.disposable'], 'await using'],
])("the writer's types compile with the libraries %j", (lib, declaration) => {
  const source = `import { asColumns, createWriter, write } from 'marquet/write'
    ${declaration} writer = await createWriter<{ id: number }>('')
    await writer.write(asColumns({ id: Int32Array.of(1) }))
    await write('', { id: Int32Array.of(1), name: ['a'] })
    // @ts-expect-error
    await writer.write({ id: '1' })
    // @ts-expect-error
    await write('', { id: 1 })`
  expect(compile(folder, [folder.write('writer.ts', source)], { lib, skipLibCheck: false })).toBe('')
})

test('the compiler names the misspelt column', () => {
  const source = `import { desc, eq, open } from 'marquet'
    const scan = (await open<{ amount: number }>('')).scan()
    scan.select('amuont')
    scan.where(eq('amonut', 1))
    scan.orderBy('amount', desc('aumont'))`
  const complaints = compile(folder, [folder.write('misspelt.ts', source)])
  expect(complaints).toMatch(/"amuont".*"amount"/)
  expect(complaints).toMatch(/NoSuchColumn<"amonut">/)
  expect(complaints).toMatch(/NoSuchColumn<"aumont">/)
})

async function compileRowsOf(file: Uint8Array, more: string): Promise<string> {
  folder.write('row.ts', await interfaceOf(file))
  const source = `import { open, type Timestamp } from 'marquet'
    import type { Row } from './row.js'
    declare const timestamp: Timestamp
    const rows: Row[] = ${codeOf(await (await open(file)).scan().toArray())}
    const scan = (await open<Row>('')).scan()
    ${more}`
  return compile(folder, [folder.write('use.ts', source)])
}

test('the interface that the command writes fits the rows of every type', async () => {
  const more = `scan.select('point.tags.element', 'names.value')
    // @ts-expect-error
    scan.select('point.tag')
    // @ts-expect-error
    rows[0].i64 = 1`
  expect(await compileRowsOf(everyType(), more)).toBe('')
})

test('names stay text', async () => {
  const names = [
    '',
    'a b',
    '1st',
    '007',
    'new',
    '__proto__',
    'x": 1 }; oops("',
    "'\\",
    '*/\n\u2028\u001b',
    'é',
    'twice',
    'twice',
  ]
  const fields = names.map(name => required(name, INT32))
  const row = Object.fromEntries(names.map(name => [name, 1]))
  const file = writeParquet([...fields, optional('inner', group(...fields))], [{ ...row, inner: row }])
  expect(await compileRowsOf(file, "scan.select('a b', ['inner', '007'], 'twice_1', '__proto__')")).toBe('')
  expect(await interfaceOf(file)).toContain('  "*/\\n\\u2028\\u001b": Stored<number, \'int32\'>\n')
})

test('the interface is plain to read', async () => {
  const file = writeParquet([required('id', INT32), optional('at', group(optional('x', INT32)))], [])
  expect(await interfaceOf(file)).toBe(
    `import type { Stored } from 'marquet'

export interface Row {
  id: Stored<number, 'int32'>
  at: {
    x: Stored<number, 'int32'> | null
  } | null
}
`,
  )
})
