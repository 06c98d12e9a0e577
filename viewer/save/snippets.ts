// What the page shows, as a command for a POSIX shell and as a program. Neither holds a secret.

import { pathsAndExpressions } from '../../src/cli/clauses.js'
import { faultOfName } from '../../src/cli/lists.js'
import { shellWord } from '../../src/import/values/located-value.js'
import { formatPath, quoteName } from '../../src/schema/path.js'
import { StatementParser } from '../../src/sql/statement.js'
import { type Query, scanOf, TABLE_NAME } from '../data/query.js'
import type { Origin, Source, Version } from '../data/source.js'
import type { State } from '../ui/view.js'

type Options = Readonly<Record<string, unknown>>

const LINE_LENGTH = 72

const isText = ({ format }: Origin): boolean => format === 'csv' || format === 'json'

const given = (options: Options): [string, unknown][] =>
  Object.entries(options).filter(([, value]) => value !== undefined)

const unlessEmpty = (options: Options): Options | undefined => (given(options).length > 0 ? options : undefined)

/** The library's options for opening a source. They are named one by one, since the page's own include its keys. */
function openingOf({ origin, options }: Source) {
  const { limits, partitions, fileNameColumn, rowNumberColumn, values: { binary, int96Zone } = {} } = options
  return {
    ...origin.settings,
    ...{ limits, partitions, fileNameColumn, rowNumberColumn },
    values: { binary: binary === 'string' ? binary : undefined, int96Zone },
  }
}

const choiceOf = ({ snapshotId, branch }: Version): Options => (branch ? { ref: branch } : { snapshot: snapshotId })

/** A name that starts with a dash would be taken for a flag. */
const pathOf = (operand: string): string => (/^-./s.test(operand) ? `./${operand}` : operand)

/** Pasted as they are, these would act on the terminal: one ends the paste, another drops the line so far. */
const CONTROL = /[^\P{Cc}\t\n]/gu

const printed = (control: string): string =>
  `'"$(printf '${Array.from(new TextEncoder().encode(control), byte => `\\${byte.toString(8)}`).join('')}')"'`

/** SQL is full of single quotes, which read better between double ones, if nothing else in it is special there. */
function word(text: string): string {
  const readsBetter = text.includes("'") && !/["$`\\!]/.test(text) && text.search(CONTROL) < 0
  return readsBetter ? `"${text}"` : shellWord(text).replace(CONTROL, printed)
}

const pairs = (record: Options, pair: (key: string, value: unknown) => string): string | undefined =>
  given(record)
    .map(([key, value]) => pair(key, value))
    .join(',') || undefined

/** By the names that the command's code has for them. */
function sourceFlagsOf(source: Source, version: Version): Options {
  const { origin } = source
  const { format, catalog, needsKeys } = origin
  const { values, limits = {}, partitions, types = {}, nulls, delimiter, mergeSchema, ...same } = openingOf(source)
  return {
    ...{ catalog: catalog?.url, warehouse: catalog?.warehouse, catalogPrefix: catalog?.prefix },
    ...choiceOf(version),
    ...same,
    // Unlike the page, the command merges the schemas of several files unless it is told not to.
    mergeSchema: isText(origin)
      ? mergeSchema
      : format === 'parquet' && source.hasManyFiles && !mergeSchema
        ? false
        : undefined,
    delimiter: delimiter === '\t' ? 'tab' : delimiter,
    null: nulls,
    types: pairs(types, (name, type) => `${quoteName(name)}:${type}`),
    partitions: typeof partitions === 'object' ? pairs(partitions, (key, type) => `${key}:${type}`) : partitions,
    limits: pairs(limits, (name, most) => `${name}=${most}`),
    binaryAsString: values.binary && true,
    int96Zone: values.int96Zone,
    keyFile: needsKeys ? 'keys.json' : undefined,
    allowPlaintext: source.keys?.allowPlaintext,
  }
}

function queryFlagsOf({ sql, columns, filter, order = [] }: Query): Options {
  const keys = order.map(({ column, descending }) => quoteName(column) + (descending ? ' desc' : ''))
  return {
    ...(sql === undefined ? { columns: columns?.join(', '), where: filter } : { sql }),
    orderBy: keys.join(', ') || undefined,
  }
}

/** These are on unless a `--no-` flag turns them off. Any other switch is off unless it is given. */
const ON_BY_DEFAULT = ['mergeSchema', 'quotes', 'partitions']

function flagWords([name, value]: [string, unknown]): string[] {
  const flag = name.replace(/[A-Z]/g, capital => `-${capital.toLowerCase()}`)
  if (typeof value !== 'boolean') return [value].flat().map(each => `--${flag} ${word(String(each))}`)
  return value === ON_BY_DEFAULT.includes(name) ? [] : [value ? `--${flag}` : `--no-${flag}`]
}

/** The command that writes the result to `output`. */
export function commandOf({ source, version, query }: State, output: string): string {
  const operands = [...source.origin.operands, output].map(operand => word(pathOf(operand)))
  const flags = given({ ...sourceFlagsOf(source, version), ...queryFlagsOf(query) }).flatMap(flagWords)
  const parts = [`marquet convert ${operands.join(' ')}`, ...flags]
  return parts.join(parts.join(' ').length > LINE_LENGTH ? ' \\\n  ' : ' ')
}

/** A part of the program, as opposed to a value. */
class Code {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

function stringLiteral(text: string): string {
  const json = JSON.stringify(text).replace(CONTROL, control => `\\x${control.charCodeAt(0).toString(16)}`)
  return text.includes("'") ? json : `'${json.slice(1, -1).replaceAll('\\"', '"')}'`
}

function literal(value: unknown): string {
  if (value instanceof Code) return value.text
  if (typeof value === 'string') return stringLiteral(value)
  if (typeof value === 'bigint') return `${value}n`
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`
  if (typeof value !== 'object') return String(value)
  // As a plain key, `__proto__` would set the prototype.
  const keyOf = (key: string): string => (/^[a-z]\w*$/i.test(key) ? key : `[${stringLiteral(key)}]`)
  const entries = given(value as Options).map(([key, each]) =>
    each instanceof Code && each.text === key ? key : `${keyOf(key)}: ${literal(each)}`,
  )
  return `{ ${entries.join(', ')} }`
}

const call = (name: string, ...values: unknown[]): string =>
  `${name}(${values
    .filter(value => value !== undefined)
    .map(literal)
    .join(', ')})`

const OPENERS: Readonly<Record<Origin['format'], readonly [name: string, module: string]>> = {
  parquet: ['open', 'marquet'],
  csv: ['readCsv', 'marquet/import'],
  json: ['readJson', 'marquet/import'],
  iceberg: ['openTable', 'marquet/iceberg'],
  delta: ['openDeltaTable', 'marquet/delta'],
}

/** Gives a name, having seen to its import. */
type Importer = (name: string, module?: string) => string

/** `expr` reads its template as it is typed, so there is no way to escape what would end one. */
function expression(sql: string, imported: Importer): Code {
  const parts = `Object.assign([], { raw: ${literal([sql])} })`
  return new Code(imported('expr') + (/`|\$\{|\\$/.test(sql) || sql.search(CONTROL) >= 0 ? `(${parts})` : `\`${sql}\``))
}

/** The steps that do what `--columns` and `--where` do. */
function stepsOf(version: Version, { columns, filter }: Query, imported: Importer): string[] {
  const where = filter === undefined ? [] : [call('where', filter)]
  if (!columns) return where
  const whole = scanOf(version)
  const added: unknown[] = []
  const selection = pathsAndExpressions(columns.join(', '), 'the columns', whole).flatMap((item): unknown[] => {
    if (item === '*' && faultOfName(whole, item)) return version.table.fields.map(({ name }) => formatPath([name]))
    if (typeof item === 'string') return [item]
    if (item.alias === undefined) return [item.term.op === 'column' ? item.term.column : item.text]
    const computed = { [item.alias]: expression(item.text, imported) }
    if (faultOfName(whole, [item.alias])) added.push(computed)
    return [computed]
  })
  // A filter can name a computed column, unless a stored one has that name.
  const before = where.length > 0 && added.length > 0 ? [call('select', ...added)] : []
  return [...before, ...where, call('select', ...selection)]
}

/** The lines that open the source as `source`. */
function openingLines(source: Source, imported: Importer): string[] {
  const { format, operands, catalog, needsKeys } = source.origin
  const lines: string[] = []
  const { values, limits = {}, from, delimiter = from === 'tsv' ? '\t' : undefined, ...others } = openingOf(source)
  const keys = needsKeys ? new Code('keys') : undefined
  const options = unlessEmpty({ ...others, delimiter, limits: unlessEmpty(limits), values: unlessEmpty(values), keys })
  if (keys) lines.push('const keys = {} // Put your keys here.')
  if (catalog) {
    const { url, ...place } = catalog
    lines.push(`const catalog = await ${call(imported('openCatalog', 'marquet/iceberg'), url, unlessEmpty(place))}`)
  }
  const opener = catalog ? 'catalog.loadTable' : imported(...OPENERS[format])
  return [...lines, `const source = await ${call(opener, operands.length === 1 ? operands[0] : operands, options)}`]
}

/** A program that prints the result's rows. */
export function programOf({ source, version, query }: State): string {
  const imports = new Map<string, Set<string>>()
  const imported: Importer = (name, module = 'marquet') => {
    imports.set(module, (imports.get(module) ?? new Set<string>()).add(name))
    return name
  }
  const lines = openingLines(source, imported)
  const { sql, order = [] } = query
  const keys = order.map(({ column, descending }) =>
    descending ? new Code(call(imported('desc'), formatPath([column]))) : formatPath([column]),
  )
  const sorting = keys.length > 0 ? [call('orderBy', ...keys)] : []
  const whole = call('source.scan', unlessEmpty(choiceOf(version)))
  const selecting = (text: string, table: string): string =>
    `await ${call(imported('query', 'marquet/sql'), text, { tables: { [TABLE_NAME]: new Code(table) } })}`

  if (sql === undefined)
    lines.push([`const scan = ${whole}`, ...stepsOf(version, query, imported), ...sorting].join('\n  .'))
  else if (sorting.length === 0) lines.push(`const scan = ${selecting(sql, whole)}`)
  else {
    const { limit, offset } = new StatementParser(sql, 'the query', version.table.limits).statement()
    // `orderBy` cannot follow a slice, but a query over it can be sorted.
    const rows = (limit ?? offset) === undefined ? 'result' : `(${selecting(`select * from ${TABLE_NAME}`, 'result')})`
    lines.push(`const result = ${selecting(sql, whole)}`, `const scan = ${rows}.${sorting}`)
  }
  const head = [...imports].map(([module, names]) => `import { ${[...names].sort().join(', ')} } from '${module}'`)
  return [...head, '', ...lines, 'for await (const row of scan.rows()) console.log(row)'].join('\n')
}
