import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { imported, type Options } from './importing.js'

const csv = (content: Parameters<typeof imported>[1], options?: Options) => imported('csv', content, options)

const PLAIN = 'id,name,price\n1,Zoë €,19.99\n2,"a, ""b""",1234.5\n'
const ROWS = [
  { id: 1, name: 'Zoë €', price: 19.99 },
  { id: 2, name: 'a, "b"', price: 1234.5 },
]
const SEMICOLONS = 'id;name;price\n1;Zoë €;19,99\n2;"a, ""b""";1.234,5\n'
const utf16 = (text: string) => Buffer.from(text, 'utf16le')
const western = (text: string) => Buffer.from(text.replaceAll('€', '\x80'), 'latin1')

describe('the same table', () => {
  test.each<[string, string | Uint8Array]>([
    ['plain', PLAIN],
    ['with a byte-order mark', `\ufeff${PLAIN}`],
    ['in UTF-16LE', utf16(`\ufeff${PLAIN}`)],
    ['in UTF-16BE', utf16(`\ufeff${PLAIN}`).swap16()],
    ['in UTF-16 without a mark', utf16(PLAIN)],
    ['gzipped', gzipSync(PLAIN)],
    ['with CRLF', PLAIN.replaceAll('\n', '\r\n')],
    ['with CR', PLAIN.replaceAll('\n', '\r')],
    ['without a last line break', PLAIN.trimEnd()],
    ['with blank lines', `\n${PLAIN.replaceAll('\n', '\n\n  \n')}`],
    ['with trailing delimiters', PLAIN.replaceAll('\n', ',,\n')],
    ['with trailing delimiters in the rows alone', PLAIN.replace(/(\d)\n/g, '$1,\n')],
    ['with semicolons and decimal commas', SEMICOLONS],
    ['with a sep= line', `sep=;\r\n${SEMICOLONS}`],
    ['with tabs', SEMICOLONS.replaceAll(';', '\t')],
    ['with bars', SEMICOLONS.replaceAll(';', '|')],
    ['with spaces after delimiters', SEMICOLONS.replaceAll(';', '; ')],
    ['all in quotes', '"id","name","price"\n"1","Zoë €","19.99"\n"2","a, ""b""","1,234.5"\n'],
  ])('%s', async (_, content) => {
    expect(await csv(content)).toEqual({
      types: { id: 'int64', name: 'string', price: 'float64' },
      rows: ROWS,
      notes: [],
    })
  })

  test.each<[string, string | Uint8Array, RegExp]>([
    ['below a title', `Sales, by item\n\n${PLAIN}`, /line 3: this is taken for the header.*--header-line/],
    ['below a padded title', `Sales,,\n,,\n${PLAIN}`, /line 3: this is taken for the header/],
    ['below comments', `# one, two, three\n# four\n${SEMICOLONS}`, /line 3: this is taken for the header/],
    ['in a Markdown fence', `\`\`\`csv\n${PLAIN}\`\`\`\n`, /line 2: this is taken for the header/],
    ['above rows of delimiters', `${PLAIN},,\n,,\n`, /line 4: blank rows are left out; --keep-blank-rows/],
  ])('%s, with a note', async (_, content, note) => {
    expect(await csv(content)).toMatchObject({ rows: ROWS, notes: [expect.stringMatching(note)] })
  })
})

describe('a TSV file without tabs', () => {
  test.each([PLAIN, SEMICOLONS])('is in doubt if its header has another delimiter', async content => {
    const delimiter = content === PLAIN ? ',' : ';'
    const advice = `line 1: the header has no tab, but has "${delimiter}"; give --delimiter '${delimiter}', or --delimiter tab`
    await expect(imported('tsv', content)).rejects.toThrow(advice)
    expect((await imported('tsv', content, { delimiter })).rows).toEqual(ROWS)
  })

  test('is one column if only its rows have commas, or on request', async () => {
    const rows = [{ name: 'Doe, J' }, { name: '1, 2' }, { name: '3, 4' }]
    expect(await imported('tsv', 'name\nDoe, J\n"1, 2"\n3, 4\n')).toMatchObject({ rows, notes: [] })
    expect((await imported('tsv', 'a,b\nc,d\n', { delimiter: '\t' })).rows).toEqual([{ 'a,b': 'c,d' }])
    expect((await imported('tsv', 'a,b\n', { headerLine: 'none' })).rows).toEqual([{ column_1: 'a,b' }])
  })
})

describe('a single column', () => {
  test('has a row for a line of spaces only if it is text', async () => {
    expect((await csv('n\n1\n  \n""\n2\n')).rows).toEqual([{ n: 1 }, { n: null }, { n: 2 }])
    expect((await csv('s\na\n  \nb\n')).rows).toEqual([{ s: 'a' }, { s: '  ' }, { s: 'b' }])
  })

  test('below what may be a title asks for the header', async () => {
    const content = 'Report\n\namount\n1.5\n2\n'
    await expect(csv(content)).rejects.toThrow(/line 3: .*--header-line 3 or --header-line 1/)
    expect((await csv(content, { headerLine: 3 })).rows).toEqual([{ amount: 1.5 }, { amount: 2 }])
  })
})

describe('encodings', () => {
  const filler = `a,b\n${'x,y\n'.repeat(50_000)}`

  test('the first accent may come late, or last', async () => {
    const text = `${filler}x,café`
    for (const result of [await csv(text), await csv(western(text), { encoding: 'windows-1252' })])
      expect(result.rows.at(-1)).toEqual({ a: 'x', b: 'café' })
    await expect(csv(western(text))).rejects.toThrow(/1.csv, line 50002: the text is not UTF-8; give --encoding/)
  })

  test.each([
    ['windows-1252', '£ó “€”'],
    ['windows-1250', 'Łó “€”'],
    ['windows-1251', 'Ју “Ђ”'],
  ])('bytes that are text in several code pages are read as %s only when it is named', async (encoding, a) => {
    const bytes = Buffer.from('a\n\xa3\xf3 \x93\x80\x94\n', 'latin1')
    await expect(csv(bytes)).rejects.toThrow(/line 2: the text is not UTF-8; give --encoding windows-1252/)
    expect(await csv(bytes, { encoding })).toMatchObject({ rows: [{ a }], notes: [] })
  })

  test('a byte-order mark overrules --encoding, and text that only looks like UTF-8 does not', async () => {
    const options = { encoding: 'windows-1252' }
    for (const bytes of [Buffer.from('\ufeffxyé\nü\n'), utf16('\ufeffxyé\nü\n')])
      expect((await csv(bytes, options)).rows).toEqual([{ xyé: 'ü' }])
    expect((await csv('éééé\nx\n', options)).rows).toEqual([{ 'Ã©Ã©Ã©Ã©': 'x' }])
  })

  test('UTF-16 that nothing at its start shows is not taken for UTF-8', async () => {
    const bytes = utf16('Город\nМосква\n')
    await expect(csv(bytes)).rejects.toThrow(/line 1: .*--encoding.*utf-16le/)
    expect((await csv(bytes, { encoding: 'utf-16le' })).rows).toEqual([{ Город: 'Москва' }])
  })

  test('a character may span two chunks', async () => {
    const text = `${'x'.repeat(65_533)}€`
    expect(await csv(`a\n${text}\n`)).toMatchObject({ rows: [{ a: text }], notes: [] })
  })

  test('a file that is partly UTF-8 is not guessed at', async () => {
    const mixed = Buffer.concat([Buffer.from('a\né\n'), western('é\n')])
    await expect(csv(mixed)).rejects.toThrow(/1.csv, line 3: the text is not UTF-8.*--encoding/)
  })

  test('a replacement character is valid text, and not the place of a later fault', async () => {
    const text = 'a\n\ufffd\nx\n'
    await expect(csv(Buffer.concat([Buffer.from(text), western('é\n')]))).rejects.toThrow(/line 4: .* not UTF-8/)
    await expect(csv(utf16(`\ufeff${text}\ud800\n`))).rejects.toThrow(/line 4: .* not UTF-16/)
  })

  test('Cyrillic needs --encoding', async () => {
    const bytes = Buffer.from('a\n\xcc\xee\xf1\xea\xe2\xe0\n', 'latin1')
    await expect(csv(bytes)).rejects.toThrow(/line 2.*--encoding/)
    expect((await csv(bytes, { encoding: 'windows-1251' })).rows).toEqual([{ a: 'Москва' }])
  })

  test('what is not text is named', async () => {
    await expect(csv('PK\x03\x04abc')).rejects.toThrow(/workbook/)
    await expect(csv(gzipSync(PLAIN).subarray(0, 30))).rejects.toThrow(/1.csv: its gzip data is damaged/)
    await expect(csv('\n')).rejects.toThrow('1.csv: it is empty')
  })
})

describe('headers', () => {
  test('empty and repeated names become distinct', async () => {
    const { rows, notes } = await csv(',a,a, a_2 ,__proto__,\n1,2,3,4,5,6\n')
    expect(JSON.stringify(rows)).toBe('[{"column_1":1,"a":2,"a_3":3,"a_2":4,"__proto__":5,"column_6":6}]')
    expect(notes).toEqual(['1.csv, line 1: the repeated name a becomes a_3'])
  })

  test('an unnamed index column is no title', async () => {
    expect((await csv(',a\nx,y\nz,w\n')).rows).toHaveLength(2)
  })

  test.each([
    ['one column with commas in it', 'name\nSmith, John\nDoe, Jane\n'],
    ['one column with semicolons in it', 'tags\na;b\nc;d\n'],
    ['a header with few names', 'name,,,\nAnn,x,y,z\nBob,x,y,z\n'],
    ['a header that starts like a comment', '# id,name\nab,x\ncd,y\n'],
  ])('a row of text is not taken for the header: %s', async (_, text) => {
    await expect(csv(text)).rejects.toThrow(/^1.csv, line 2: .*give --header-line 2 or --header-line 1/)
    expect((await csv(text, { headerLine: 2 })).rows).toHaveLength(1)
    expect((await csv(text, { headerLine: 1, delimiter: '\t' })).rows).toHaveLength(2)
  })

  test.each(['People\n\n', '# People\n'])('a table of text may be below %j', async title => {
    expect((await csv(`${title}name,city\nAnn,Oslo\n`)).rows).toEqual([{ name: 'Ann', city: 'Oslo' }])
  })

  test('the last comment is the header of numbers that have no other', async () => {
    expect((await csv('# Run 5\n# x,y\n1,2\n3,4\n')).rows[0]).toEqual({ '# x': 1, y: 2 })
  })

  test('years may be names below a title', async () => {
    expect((await csv('Output\nland,2020,2021\nx,1,2\n')).rows).toEqual([{ land: 'x', 2020: 1, 2021: 2 }])
  })

  test('--header-line names the line, or none', async () => {
    expect((await csv('a,b\nc,d\n1,2\n', { headerLine: 2 })).rows).toEqual([{ c: 1, d: 2 }])
    expect((await csv('1,2\n', { headerLine: 'none' })).rows).toEqual([{ column_1: 1, column_2: 2 }])
    expect((await csv('1,2\n3,4\n')).notes).toEqual([expect.stringMatching(/looks like data.*--header-line none/)])
  })

  test('a header alone gives columns and no rows', async () => {
    expect(await csv('a,b\n')).toEqual({ types: { a: 'string', b: 'string' }, rows: [], notes: [] })
  })

  test('files match by name, and must have the same names', async () => {
    expect((await csv(['a,b\n1,x\n', 'b;a\ny;2\n'])).rows).toEqual([
      { a: 1, b: 'x' },
      { a: 2, b: 'y' },
    ])
    const differing = ['a,b\n1,x\n', 'a,c\n2,y\n']
    await expect(csv(differing)).rejects.toThrow('2.csv, line 1, column c: 1.csv lacks it; --merge-schema')
    expect((await csv(differing, { mergeSchema: true })).rows[1]).toEqual({ a: 2, b: null, c: 'y' })
  })
})

describe('rows', () => {
  test('nothing is null, and a pair of quotes is empty text', async () => {
    expect((await csv('a,b,c\n,"",1\n x ,y,""\n')).rows).toEqual([
      { a: null, b: '', c: 1 },
      { a: ' x ', b: 'y', c: null },
    ])
  })

  test('a short row is filled, with a note, and a long one is an error', async () => {
    expect(await csv('a,b\n1,2\n3\n4,5\n')).toMatchObject({
      rows: [{ b: 2 }, { b: null }, { b: 5 }],
      notes: [expect.stringMatching(/line 3: the row has 1 of 2 fields/)],
    })
    await expect(csv('a,b\n"x\ny",2\n3,4,5\n')).rejects.toThrow(/line 4: the row has 3 fields, but line 1 has 2/)
  })

  test('one column of decimal commas is not cut in two', async () => {
    await expect(csv('price\n1,5\n2,5\n')).rejects.toThrow(/line 2: .*--delimiter/)
    expect((await csv('price\n1,5\n2,5\n', { delimiter: ';' })).rows).toEqual([{ price: 1.5 }, { price: 2.5 }])
  })

  test('a total is kept unless --skip-last drops it', async () => {
    const text = 'item,n\nx,1\nTotal,1\n'
    expect(await csv(text)).toMatchObject({ rows: { length: 2 }, notes: [expect.stringMatching(/--skip-last 1/)] })
    expect((await csv(text, { skipLast: 1 })).rows).toEqual([{ item: 'x', n: 1 }])
  })

  test('--keep-blank-rows keeps rows of nulls', async () => {
    expect((await csv('a\n1\n\n2\n', { keepBlankRows: true })).rows).toEqual([{ a: 1 }, { a: null }, { a: 2 }])
  })

  test('stray quotes are kept, and an open one swallows no rows', async () => {
    expect((await csv('a,b\n5" nail,"Hi" she said\n')).rows).toEqual([{ a: '5" nail', b: '"Hi" she said' }])
    const open = 'a,b\nx,y\n"z,1\nw,"v"\n'
    await expect(csv(open)).rejects.toThrow(/line 3: a quote opens a field.*--no-quotes/)
    expect((await csv(open, { quotes: false })).rows[1]).toEqual({ a: '"z', b: '1' })
  })

  test.each([
    [String.raw`"say \"hi\", C:\\"`, 'say "hi", C:\\'],
    [String.raw`"5\""`, '5"'],
    [String.raw`"\"\n"`, '"\\n'],
  ])('%s needs --backslash-escapes', async (field, a) => {
    const text = `a,b\n${field},"x"\n`
    await expect(csv(text)).rejects.toThrow(/line 2: .*--backslash-escapes/)
    expect((await csv(text, { backslashEscapes: true })).rows).toEqual([{ a, b: 'x' }])
  })

  test('a backslash is otherwise a character like any other', async () => {
    expect((await csv('a,b\n"C:\\","\\\\"""')).rows).toEqual([{ a: 'C:\\', b: '\\\\"' }])
  })

  test('any text survives, wherever the chunks end', async () => {
    const cell = fc.string({ unit: fc.constantFrom('a', 'é', '😀', '"', ',', ';', '\n', '\r', ' ') })
    const quoted = (text: string) => `"${text.replaceAll('"', '""')}"`
    await fc.assert(
      fc.asyncProperty(fc.array(cell, { minLength: 1 }), fc.constantFrom('\n', '\r\n', '\r'), async (cells, end) => {
        const rows = Array.from({ length: 15_000 }, (_, i) => ({ i, text: cells[i % cells.length] }))
        const text = ['i,text', ...rows.map(({ i, text }) => `${i},${quoted(text)}`)].join(end)
        expect(JSON.stringify((await csv(text)).rows)).toBe(JSON.stringify(rows))
      }),
      { seed: 7, numRuns: 8 },
    )
  })
})
