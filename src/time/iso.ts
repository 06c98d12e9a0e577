import { civilFromDays, SECONDS_PER_DAY } from './calendar.js'

export type FractionDigits = 3 | 6 | 9

const TWO_DIGITS = Array.from({ length: 100 }, (_, n) => String(n).padStart(2, '0'))

function formatYear(year: number): string {
  if (year >= 0 && year <= 9999) return String(year).padStart(4, '0')
  return (year < 0 ? '-' : '+') + String(Math.abs(year)).padStart(6, '0')
}

export function formatDate(days: number): string {
  const { year, month, day } = civilFromDays(days)
  return `${formatYear(year)}-${TWO_DIGITS[month]}-${TWO_DIGITS[day]}`
}

export function formatTime(secondOfDay: number, nanos: number, digits: FractionDigits): string {
  const minutes = Math.floor(secondOfDay / 60)
  const fraction = String(nanos + 1e9).slice(1, 1 + digits)
  return `${TWO_DIGITS[Math.floor(minutes / 60)]}:${TWO_DIGITS[minutes % 60]}:${TWO_DIGITS[secondOfDay % 60]}.${fraction}`
}

/** `nanos` may hold one whole second, as a `Timestamp`'s may. */
export function formatTimestamp(seconds: number, nanos: number, digits: FractionDigits, isUtc: boolean): string {
  const remainder = seconds % SECONDS_PER_DAY
  const secondOfDay = remainder < 0 ? remainder + SECONDS_PER_DAY : remainder
  const days = Math.round((seconds - secondOfDay) / SECONDS_PER_DAY)
  const time = nanos < 1e9 ? formatTime(secondOfDay, nanos, digits) : formatTime(secondOfDay + 1, nanos - 1e9, digits)
  return `${formatDate(days)}T${time}${isUtc ? 'Z' : ''}`
}
