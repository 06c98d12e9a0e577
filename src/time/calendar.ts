// Days since 1970-01-01, in the proleptic Gregorian calendar and over a far wider range than `Date` has.

export const SECONDS_PER_DAY = 86_400

// The arithmetic starts each year on 1 March, which puts the leap day last.
const DAYS_PER_400_YEARS = 146_097
const DAYS_PER_4_YEARS = 1461
const GREGORIAN_YEAR_0_MARCH_1 = -719_468
const JULIAN_YEAR_0_MARCH_1 = -719_470

/** 1582-10-15, the first day of the Gregorian calendar. */
export const GREGORIAN_REFORM_DAY = -141_427

export interface CivilDate {
  readonly year: number
  readonly month: number
  readonly day: number
}

function marchFirst(year: number): number {
  return GREGORIAN_YEAR_0_MARCH_1 + year * 365 + Math.floor(year / 4) - Math.floor(year / 100) + Math.floor(year / 400)
}

const daysBeforeMonth = (monthsAfterMarch: number): number => Math.floor((153 * monthsAfterMarch + 2) / 5)

export function daysFromCivil({ year, month, day }: CivilDate): number {
  return marchFirst(month < 3 ? year - 1 : year) + daysBeforeMonth((month + 9) % 12) + day - 1
}

export function civilFromDays(days: number): CivilDate {
  // The mean length of a year gives the right one, or the one before.
  let year = Math.floor(((days - GREGORIAN_YEAR_0_MARCH_1) * 400) / DAYS_PER_400_YEARS)
  if (marchFirst(year + 1) <= days) year++
  const dayOfYear = days - marchFirst(year)
  const monthsAfterMarch = Math.floor((5 * dayOfYear + 2) / 153)
  const day = dayOfYear - daysBeforeMonth(monthsAfterMarch) + 1
  return monthsAfterMarch < 10
    ? { year, month: monthsAfterMarch + 3, day }
    : { year: year + 1, month: monthsAfterMarch - 9, day }
}

/** The Gregorian day with the year, month and day that the hybrid Julian calendar gives to `days`. */
export function gregorianFromHybrid(days: number): number {
  if (days >= GREGORIAN_REFORM_DAY) return days
  const sinceYear0 = days - JULIAN_YEAR_0_MARCH_1
  const year = Math.floor((4 * sinceYear0 + 3) / DAYS_PER_4_YEARS)
  return marchFirst(year) + sinceYear0 - Math.floor((year * DAYS_PER_4_YEARS) / 4)
}

export const NANOS_PER_SECOND = 1_000_000_000n
export const NANOS_PER_DAY = 86_400_000_000_000n
/** INT96 counts its days from the Julian period's start. */
export const UNIX_EPOCH_JULIAN_DAY = 2_440_588
