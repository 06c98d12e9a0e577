// Chooses each column's type from its survey. A column whose values disagree becomes text, which loses nothing.
// A value that could be read in two ways is an error.

import { type ErrorPlace, InvalidArgumentError } from '../../base/errors.js'
import { type ImportOptions, setting, typeSetting, type Wording } from '../options.js'
import { type ColumnType, keyOf, labelOf, STRING } from './column-type.js'
import { type LocatedValue, showText } from './located-value.js'
import type { DateOrder } from './moments.js'
import type { DecimalMark } from './numerals.js'
import type { Family, Readings, Survey } from './survey.js'

export interface Decision {
  readonly type: ColumnType
  /** Whether every value has been seen to fit. */
  readonly isInferred?: boolean
  readonly decimalMark?: DecimalMark
  readonly dateOrder?: DateOrder
}

/** Why a column cannot have the type that most of its values suggest. */
interface Obstacle {
  readonly value: LocatedValue
  readonly problem: string
  readonly advice?: string
}

/** A value that can be read in only one way. */
interface Proof<Way> {
  readonly way: Way
  readonly survey: Survey
  readonly value: LocatedValue
}

const READINGS = {
  '.': 'a decimal point',
  ',': 'a decimal comma',
  dmy: 'its day first',
  mdy: 'its month first',
  ymd: 'its year first',
} as const
const NULL_LIKE = /^(n\/?a|null|none|nil|nan|nat|\\N|[-–—?.]+|#[\w/]+[!?]?)$/i
const NOUNS = { boolean: 'a boolean', number: 'a number', date: 'a date', time: 'a time' } as const

const placeOf = ({ path }: Survey, { file, line }: LocatedValue): ErrorPlace => ({ file, line, column: labelOf(path) })

const asText = ({ path }: Survey, wording: Wording): string => typeSetting(wording, keyOf(path), 'string')

const markAdvice = (wording: Wording): string =>
  `give ${setting(wording, 'decimalMark', '.')} or ${setting(wording, 'decimalMark', ',')}`

const orderAdvice = (wording: Wording): string =>
  `give ${setting(wording, 'dateOrder', 'dmy')} or ${setting(wording, 'dateOrder', 'mdy')}`

function ambiguity(survey: Survey, { value, problem, advice }: Obstacle, wording: Wording): InvalidArgumentError {
  const reason = `${showText(value.text)} ${problem}; ${advice}, or ${asText(survey, wording)}`
  return new InvalidArgumentError(reason, placeOf(survey, value))
}

function familyOf({ families, given }: Survey): Family | undefined {
  if (!given) return families.size === 1 ? [...families.keys()][0] : undefined
  if (given.kind === 'date' || given.kind === 'timestamp') return 'date'
  return ['integer', 'float', 'decimal'].includes(given.kind) ? 'number' : undefined
}

/** The first proof that any of the columns has of each way. */
function proofsOf<Way extends string>(
  surveys: readonly Survey[],
  readingsOf: (survey: Survey) => Readings<Way>,
): Proof<Way>[] {
  const all = surveys.flatMap(survey => [...readingsOf(survey).proofs].map(([way, value]) => ({ way, survey, value })))
  return [...new Set(all.map(({ way }) => way))].flatMap(way => all.find(proof => proof.way === way) ?? [])
}

const citing = ({ survey, value }: Proof<string>): string =>
  `column ${labelOf(survey.path)} has ${showText(value.text)} on line ${value.line}`

/** Reads a value in doubt in the one way that other columns prove, and says so. */
function settle<Way extends keyof typeof READINGS>(
  survey: Survey,
  doubt: Obstacle,
  shown: readonly Proof<Way>[],
  options: ImportOptions,
): Way {
  if (shown.length !== 1) throw ambiguity(survey, doubt, options)
  const [proof] = shown
  options.onNote?.(
    `${showText(doubt.value.text)} is read with ${READINGS[proof.way]}, since ${citing(proof)}`,
    placeOf(survey, doubt.value),
  )
  return proof.way
}

function contradiction({ proofs }: Readings<string>, what: string, advice: string): Obstacle | undefined {
  const [first, value] = proofs.values()
  return value && { value, problem: `has another ${what} than ${showText(first.text)} on line ${first.line}`, advice }
}

/** `shown` are the marks that any column proves. */
function markOf(survey: Survey, shown: readonly Proof<DecimalMark>[], options: ImportOptions): DecimalMark {
  const { marks, presumedFraction, possibleList } = survey
  const [own] = marks.proofs.keys()
  const doubt = (value: LocatedValue): Obstacle => ({
    value,
    problem: 'may be a fraction or thousands',
    advice: markAdvice(options),
  })
  const mark = own ?? (shown.length === 1 ? shown[0].way : undefined)
  if (mark === ',' && presumedFraction) throw ambiguity(survey, doubt(presumedFraction), options)
  if (own) return own
  if (possibleList) {
    const advice = `give ${setting(options, 'decimalMark', ',')}`
    return settle(survey, { value: possibleList, problem: 'may be a fraction or a list', advice }, shown, options)
  }
  return marks.ambiguous ? settle(survey, doubt(marks.ambiguous), shown, options) : (mark ?? '.')
}

function orderOf(survey: Survey, shown: readonly Proof<DateOrder>[], options: ImportOptions): DateOrder {
  const [own] = survey.orders.proofs.keys()
  const value = own ? undefined : survey.orders.ambiguous
  if (!value) return own ?? 'dmy'
  return settle(
    survey,
    { value, problem: 'may have its day or its month first', advice: orderAdvice(options) },
    shown,
    options,
  )
}

/** Where the decimal mark is a point, "1,2" is no number. */
function listAmongPoints(survey: Survey, shown: readonly Proof<DecimalMark>[]): Obstacle | undefined {
  const { possibleList: value, marks } = survey
  const own = proofsOf([survey], () => marks)
  const [proof, other] = own.length > 0 ? own : shown
  if (!value || other || proof?.way !== '.') return undefined
  return { value, problem: `is not read as a fraction, since ${citing(proof)}` }
}

/** A table's column may be numbers only because its first rows looked so. Then `02134` must not become 2134 unasked. */
function refuseCodes(survey: Survey, { types, knownTypeOf }: ImportOptions): void {
  const code = survey.families.get('code')?.first
  if (!code || !knownTypeOf?.(survey.path) || types?.has(keyOf(survey.path))) return
  const problem = 'would lose its leading zero or plus, since the column holds numbers'
  const reason = `${showText(code.text)} ${problem}; if it is a number, give the column's type with --types`
  throw new InvalidArgumentError(reason, placeOf(survey, code))
}

function numbers(survey: Survey, options: ImportOptions, shown: readonly Proof<DecimalMark>[]): Decision | Obstacle {
  const { given, marks, ranges, literal, accountants } = survey
  refuseCodes(survey, options)
  if (given) return { type: given, decimalMark: options.decimalMark ?? markOf(survey, shown, options) }
  // Without a comma anywhere, 192.168.100.200 is no number.
  const hasOnlyPoints = marks.proofs.has(',') && !shown.some(({ way }) => way === ',') && !options.decimalMark
  if (!survey.hasPlainNumber || hasOnlyPoints) return { type: STRING }
  const obstacle = contradiction(marks, 'decimal mark', 'spell them alike') ?? listAmongPoints(survey, shown)
  if (obstacle) return obstacle
  const decimalMark = options.decimalMark ?? (literal ? '.' : markOf(survey, shown, options))
  const { type, longest } = ranges[decimalMark]
  if (!type)
    return { value: longest as LocatedValue, problem: 'and the other numbers fit neither a double nor 38 digits' }
  if (accountants) {
    const reason = `${showText(accountants.text)} is read as a negative number; ${asText(survey, options)} keeps the text`
    options.onNote?.(reason, placeOf(survey, accountants))
  }
  return { type, decimalMark, isInferred: true }
}

function dates(survey: Survey, options: ImportOptions, shown: readonly Proof<DateOrder>[]): Decision | Obstacle {
  const { given, shortYear, zoned, zoneless, nanos } = survey
  if (shortYear && !options.dateOrder) {
    const advice = `${setting(options, 'dateOrder', 'dmy')}, mdy or ymd reads it as a date from 1969 to 2068`
    const obstacle = { value: shortYear, problem: 'has no century', advice }
    if (given) throw ambiguity(survey, obstacle, options)
    return obstacle
  }
  if (!given) {
    const obstacle = contradiction(survey.orders, 'order of day and month', orderAdvice(options))
    if (obstacle) return obstacle
    if (zoned && zoneless) {
      const advice = `${typeSetting(options, keyOf(survey.path), 'timestamptz')} takes it for UTC`
      return { value: zoneless, problem: `has no zone, unlike ${showText(zoned.text)} on line ${zoned.line}`, advice }
    }
    if (nanos && survey.exceedsNanos)
      return { value: nanos, problem: 'needs nanoseconds, which reach only from 1677 to 2262' }
  }
  const inferred: ColumnType = survey.hasClock ? { kind: 'timestamp', unit: 'MICROS', utc: !!zoned } : { kind: 'date' }
  return { type: given ?? inferred, dateOrder: options.dateOrder ?? orderOf(survey, shown, options) }
}

/** Worth a word where most values have one type, or where JSON's own types become text. */
function mixture({ families, count, literal }: Survey, wording: Wording): Decision | Obstacle {
  const [[main, { count: fits }]] = [...families].sort((a, b) => b[1].count - a[1].count)
  const [, odd] = [...families].find(([family]) => family !== main && family !== 'code') ?? []
  if (main === 'text' || main === 'code' || !odd || 2 * fits < count)
    return literal ? { value: literal, problem: 'is among values of another type' } : { type: STRING }
  const { text } = odd.first
  const advice = NULL_LIKE.test(text) ? `${setting(wording, 'nulls', text)} reads it as null` : undefined
  return { value: odd.first, problem: `is not ${NOUNS[main]}`, advice }
}

/** A decimal mark or date order that one column proves also applies to the columns that are ambiguous. */
export function decider(surveys: readonly Survey[], options: ImportOptions): (survey: Survey) => Decision {
  const numeric = surveys.filter(survey => familyOf(survey) === 'number')
  const marks = proofsOf(numeric, survey => survey.marks).filter(
    ({ way }) => way === '.' || numeric.some(survey => survey.hasCommaHabit),
  )
  const dated = surveys.filter(survey => familyOf(survey) === 'date' && !survey.shortYear)
  const orders = proofsOf(dated, survey => survey.orders)

  function attempt(survey: Survey): Decision | Obstacle {
    const family = familyOf(survey)
    if (family === 'number') return numbers(survey, options, marks)
    if (family === 'date') return dates(survey, options, orders)
    if (survey.given) return { type: survey.given }
    if (family === 'boolean') return { type: { kind: 'boolean' } }
    if (family === 'time') return { type: { kind: 'time', unit: 'MICROS', utc: false } }
    return survey.families.size > 1 ? mixture(survey, options) : { type: STRING }
  }

  return survey => {
    const outcome = attempt(survey)
    if ('type' in outcome) {
      const { type } = outcome
      return 'unit' in type && survey.nanos ? { ...outcome, type: { ...type, unit: 'NANOS' } } : outcome
    }
    const { value, problem, advice } = outcome
    const reason = `${showText(value.text)} ${problem}, so the column is text${advice ? `; ${advice}` : ''}`
    options.onNote?.(reason, placeOf(survey, value))
    return { type: STRING }
  }
}
