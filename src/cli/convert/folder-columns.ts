// How CSV and JSON text is read for a folder that has files: as their types, where the values alone would suggest others.

import { DOUBLE, STRING } from '../../import/values/column-type.js'
import { fieldAt } from '../../schema/lookup.js'
import { dataFilesAmong, schemaOfFolder, visibleFilesIn } from '../../write/partitioned/existing.js'
import { resolveTarget } from '../../write/sinks/open-sink.js'
import type { KnownTypes } from '../sources.js'
import type { ConvertFlags } from './flags.js'

/** One day's postal codes may all look like numbers, and its prices may all be whole. */
export async function folderTypesOf(target: string, flags: ConvertFlags): Promise<KnownTypes> {
  const keepsSchema = flags.append || (flags.replace && flags.partitionBy !== undefined)
  if (!keepsSchema) return undefined
  const folder = await resolveTarget(target, {})
  const files = await dataFilesAmong(folder, await visibleFilesIn(folder, undefined), undefined)
  if (files.length === 0) return undefined
  const { stored, recorded } = await schemaOfFolder(folder, files, undefined)
  const fields = [...stored, ...recorded]
  return path => {
    const kind = fieldAt(fields, path)?.type.kind
    return kind === 'string' ? STRING : kind === 'float' ? DOUBLE : undefined
  }
}
