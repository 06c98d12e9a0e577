// Old Spark, and new Spark in its legacy mode, count time with `java.util.Calendar`. That has Julian days before
// October 1582, and before 1900 gives a zone today's standard offset rather than its local mean time. To rebase is to find
// the instant that shows the same wall clock under today's rules.

import { UnsupportedError } from '../base/errors.js'
import { gregorianFromHybrid, SECONDS_PER_DAY } from './calendar.js'
import { Zone } from './zone.js'

/** 1900-01-01T00:00:00Z. Both ways of counting agree from here on. */
export const REBASE_BEFORE_SECONDS = -2_208_988_800

const A_RECENT_WINTER = Date.UTC(2025, 0, 15) / 1000
const A_RECENT_SUMMER = Date.UTC(2025, 6, 15) / 1000

type Rebase = (seconds: number) => number

/** A file has one zone, and making one is slow. */
let latest: { readonly zoneName: string; readonly rebase: Rebase } | undefined

function rebaseIn(zoneName: string): Rebase {
  const zone = Zone.named(zoneName)
  if (!zone)
    throw new UnsupportedError(`timestamps before 1900 depend on Spark's time zone, "${zoneName}", which is unknown`)
  const standardOffset = Math.min(zone.offsetAt(A_RECENT_WINTER), zone.offsetAt(A_RECENT_SUMMER))
  return seconds => {
    const wallClock = seconds + standardOffset
    const day = Math.floor(wallClock / SECONDS_PER_DAY)
    return zone.instantOf(wallClock + (gregorianFromHybrid(day) - day) * SECONDS_PER_DAY)
  }
}

/** Rebases epoch seconds from before `REBASE_BEFORE_SECONDS`. */
export function sparkRebase(seconds: number, zoneName: string): number {
  if (latest?.zoneName !== zoneName) latest = { zoneName, rebase: rebaseIn(zoneName) }
  return latest.rebase(seconds)
}
