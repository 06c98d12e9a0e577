// Which snapshot a scan reads, and under which schema.

import { invalidArgument, showArgument } from '../base/arguments.js'
import { CorruptFileError, InvalidArgumentError } from '../base/errors.js'
import { millisOf, showTime } from '../table/as-of.js'
import type { Timestamp } from '../time/timestamp.js'
import type { StoredSnapshot, TableMetadata } from './metadata.js'
import type { Schema } from './schema/schema.js'

/** At most one of these may be given. With none, a scan reads the current snapshot. */
export interface VersionOptions {
  /** Reads the snapshot with this id, given as a `bigint` or its digits, under the schema of its time. */
  readonly snapshot?: bigint | string
  /** Reads a branch under the current schema, or a tag under the schema of its time. */
  readonly ref?: string
  /**
   * Reads the snapshot that was current at this time, under the schema that it had. A number is milliseconds since
   * 1970, and ISO text without a zone is UTC.
   */
  readonly asOf?: Date | Timestamp | string | number
}

interface Version {
  /** Undefined in a table that has never been written to. */
  readonly snapshot: StoredSnapshot | undefined
  readonly schema: Schema
}

const MAX_LISTED_REFS = 10

function idOf(snapshot: unknown): bigint {
  if (typeof snapshot === 'bigint' || (typeof snapshot === 'string' && /^-?\d+$/.test(snapshot)))
    return BigInt(snapshot)
  throw invalidArgument('the snapshot', 'an id as a bigint or as digits in a string', snapshot)
}

/** `file` is what messages call the table. */
export function versionOf(metadata: TableMetadata, { snapshot, ref, asOf }: VersionOptions, file: string): Version {
  const { currentSnapshot, currentSchema, refs, history } = metadata

  function find(id: bigint, role = ''): StoredSnapshot {
    const found = metadata.snapshots.find(candidate => candidate.id === id)
    if (found) return found
    throw new InvalidArgumentError(`the table has no snapshot ${id}${role}; it may have expired`, { file })
  }

  function asItWas(past: StoredSnapshot): Version {
    const schema =
      past.schemaId === undefined ? currentSchema : metadata.schemas.find(({ schemaId }) => schemaId === past.schemaId)
    if (schema) return { snapshot: past, schema }
    throw new CorruptFileError(`snapshot ${past.id} has the schema ${past.schemaId}, which the table lacks`, { file })
  }

  function named(name: unknown): Version {
    if (typeof name !== 'string') throw invalidArgument('the ref', 'the name of a branch or tag', name)
    if (name === 'main') return { snapshot: currentSnapshot, schema: currentSchema }
    if (!Object.hasOwn(refs, name)) {
      const names = Object.keys(refs)
      const known = names.length > 0 && names.length <= MAX_LISTED_REFS ? `; it has ${names.join(', ')}` : ''
      throw new InvalidArgumentError(`the table has no branch or tag ${showArgument(name)}${known}`, { file })
    }
    const { type, snapshotId } = refs[name]
    const target = find(snapshotId, `, which the ${type} ${name} names`)
    return type === 'tag' ? asItWas(target) : { snapshot: target, schema: currentSchema }
  }

  function at(ms: number): Version {
    const entry = history.findLast(({ timestampMs }) => timestampMs <= ms)
    if (entry) return asItWas(find(entry.snapshotId, `, which was current at ${showTime(ms)}`))
    const start = history.length > 0 ? `starts at ${showTime(history[0].timestampMs)}` : 'is empty'
    throw new InvalidArgumentError(`the table has no snapshot as of ${showTime(ms)}: its history ${start}`, { file })
  }

  if ([snapshot, ref, asOf].filter(given => given !== undefined).length > 1) {
    throw new InvalidArgumentError('a scan takes at most one of snapshot, ref and asOf')
  }
  if (snapshot !== undefined) return asItWas(find(idOf(snapshot)))
  return asOf === undefined ? named(ref === undefined ? 'main' : ref) : at(millisOf(asOf))
}
