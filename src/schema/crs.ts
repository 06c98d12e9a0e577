// Coordinate reference systems, which Parquet takes as any text.

import { nestsWithin } from '../base/nesting.js'

/** Longitude and latitude on WGS 84. Parquet always puts longitude first, so these are one. */
export const DEFAULT_CRS = 'OGC:CRS84'
const DEFAULT_NAMES = [DEFAULT_CRS, 'EPSG:4326', '']
/** Real definitions nest about ten deep. */
export const MAX_CRS_DEPTH = 100

/** Undefined for text of any other form. */
export function parseProjJson(crs: string): { readonly id?: { authority?: unknown; code?: unknown } } | undefined {
  try {
    const definition = crs.trimStart().startsWith('{') ? JSON.parse(crs) : undefined
    return nestsWithin(definition, MAX_CRS_DEPTH) ? definition : undefined
  } catch {
    return undefined
  }
}

/** As `authority:code` where a definition has those, since its text varies by writer. Undefined for the default. */
export function crsName(crs: string = DEFAULT_CRS): string | undefined {
  const { authority, code } = parseProjJson(crs)?.id ?? {}
  const isNamed = typeof authority === 'string' && (typeof code === 'string' || typeof code === 'number')
  const name = isNamed ? `${authority}:${code}` : crs
  return DEFAULT_NAMES.includes(name) ? undefined : name
}
