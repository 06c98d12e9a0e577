// WKB spelled out from OGC's Simple Features, and files that hold it. It shares no code with `src`.

import * as w from '../support/writer/index.js'

export type Box = [xmin: number, ymin: number, xmax: number, ymax: number]
export type Position = readonly number[]

export interface Form {
  readonly isBigEndian?: boolean
  /** What is added to the type's code. */
  readonly flags?: number
  readonly srid?: number
}

const word = (value: number, { isBigEndian }: Form) => (isBigEndian ? w.bigEndian : w.littleEndian)(value, 4)
const position = (numbers: Position, { isBigEndian }: Form) =>
  w.concat(numbers.map(number => (isBigEndian ? w.DOUBLE.store(number).reverse() : w.DOUBLE.store(number))))
const path = (positions: readonly Position[], form: Form) =>
  w.concat([word(positions.length, form), ...positions.map(numbers => position(numbers, form))])

export function wkb(type: number, body: readonly w.Bytes[], form: Form = {}): Uint8Array {
  const srid = form.srid === undefined ? [] : word(form.srid, form)
  return w.concat([[form.isBigEndian ? 0 : 1], word(type + (form.flags ?? 0), form), srid, ...body])
}

export const point = (numbers: Position, form: Form = {}) => wkb(1, [position(numbers, form)], form)
export const line = (positions: readonly Position[], form: Form = {}) => wkb(2, [path(positions, form)], form)
export const multi = (type: number, members: readonly w.Bytes[], form: Form = {}) =>
  wkb(type, [word(members.length, form), ...members], form)
export const polygon = (rings: readonly (readonly Position[])[], form: Form = {}, type = 3) =>
  multi(
    type,
    rings.map(ring => path(ring, form)),
    form,
  )

/** From text such as `0 0, 1 1`. */
export const positions = (text: string): number[][] => text.split(', ').map(pair => pair.split(' ').map(Number))

export const ringOf = ([a, b, c, d]: Box) => positions(`${a} ${b}, ${c} ${b}, ${c} ${d}, ${a} ${d}, ${a} ${b}`)

export const geometry = (crs?: string) => w.annotated(w.BINARY, { logicalType: { GEOMETRY: { crs } } })
export const geography = (algorithm?: number) => w.annotated(w.BINARY, { logicalType: { GEOGRAPHY: { algorithm } } })

/** The columns `id`, from 0, and `g`. */
export const shapesFile = (type: w.Field['type'], shapes: readonly unknown[], options?: w.WriteOptions) =>
  w.writeParquet(
    [w.required('id', w.INT32), w.optional('g', type)],
    shapes.map((g, id) => ({ id, g })),
    options,
  )

export const geoMetadata = (column: object) => ({
  geo: JSON.stringify({ version: '1.1.0', primary_column: 'g', columns: { g: { encoding: 'WKB', ...column } } }),
})
