import type { Limits } from '../../base/limits.js'
import { Allowance } from '../allowance.js'

/** An object takes about twice this once it is parsed, and a number in an array far less. */
const VALUE_BYTES = 32

/** Refuses text with too many values to parse. It counts those inside strings too, since some hold JSON themselves. */
export function checkJsonSize(text: string, limits: Limits): void {
  const allowance = new Allowance('its JSON values', limits)
  if (allowance.covers(text.length * VALUE_BYTES)) return
  for (const mark of ',[{') {
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) allowance.spend(VALUE_BYTES)
  }
}
