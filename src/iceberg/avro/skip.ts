// Passing over values, without allocating.

import type { Cursor } from './cursor.js'
import { type AvroType, checkDepth, takesNoBytes } from './schema.js'

export const isInteger = ({ kind }: AvroType): boolean => kind === 'int' || kind === 'long'

export function skipValue(cursor: Cursor, type: AvroType, depth = 0): void {
  switch (type.kind) {
    case 'null':
      break
    case 'int':
    case 'long':
    case 'enum':
      cursor.skipIntegers(1)
      break
    case 'bytes':
    case 'string':
      cursor.skip(cursor.integer())
      break
    case 'union':
      skipValue(cursor, cursor.branch(type.branches), depth + 1)
      break
    case 'array':
    case 'map':
      skipBlocks(cursor, type.items, type.kind === 'map', depth + 1)
      break
    case 'record':
      checkDepth(depth)
      for (const field of type.stored) skipValue(cursor, field, depth + 1)
      break
    case 'fixed':
      cursor.skip(type.size)
      break
    default:
      cursor.skip(type.kind === 'boolean' ? 1 : type.kind === 'float' ? 4 : 8)
  }
}

function skipBlocks(cursor: Cursor, items: AvroType, hasKeys: boolean, depth: number): void {
  for (let count = cursor.integer(); count !== 0; count = cursor.integer()) {
    // A negative count is followed by the block's size.
    if (count < 0) cursor.skip(cursor.integer())
    else if (!hasKeys) skipItems(cursor, items, count, depth)
    else {
      for (; count > 0; count--) {
        cursor.skip(cursor.integer())
        skipValue(cursor, items, depth)
      }
    }
  }
}

/** Most of a manifest is pairs of a column id and a count or a bound, so those have loops of their own. */
function skipItems(cursor: Cursor, items: AvroType, count: number, depth: number): void {
  const value = items.kind === 'record' && items.stored.length === 2 && isInteger(items.stored[0]) && items.stored[1]
  if (value && isInteger(value)) cursor.skipIntegers(2 * count)
  else if (value && value.kind === 'bytes') {
    for (; count > 0; count--) {
      cursor.skipIntegers(1)
      cursor.skip(cursor.integer())
    }
  } else if (!takesNoBytes(items)) for (; count > 0; count--) skipValue(cursor, items, depth)
}
