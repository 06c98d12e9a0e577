const UNITS = ['B', 'kB', 'MB', 'GB', 'TB', 'PB']
const WHOLE = new Intl.NumberFormat('en-US')
const ROUGH = new Intl.NumberFormat('en-US', { notation: 'compact' })

export const count = (value: number | bigint): string => WHOLE.format(value)

export const roughly = (value: number): string => ROUGH.format(value)

export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`

export function size(bytes: number): string {
  let [value, unit] = [bytes, 0]
  for (; value >= 999.5 && unit < UNITS.length - 1; unit++) value /= 1000
  return `${value.toFixed(unit > 0 && value < 99.95 ? 1 : 0)} ${UNITS[unit]}`
}

/** Never rounds some to none, or most to all. */
export function share(part: number, whole: number): string {
  if (part === 0) return '0%'
  const percent = (100 * part) / whole
  if (percent < 0.1) return '<0.1%'
  return part < whole && percent > 99 ? '>99%' : `${percent.toFixed(percent < 10 ? 1 : 0)}%`
}

export const moment = (ms: number): string =>
  new Date(ms)
    .toJSON()
    ?.replace('T', ' ')
    .replace(/\.\d+Z$/, ' UTC') ?? String(ms)

export const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most))
