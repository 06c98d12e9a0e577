import {
  Configuration,
  FilterCompat,
  type FilterPredicate,
  type Group,
  GroupReadSupport,
  ParquetReader,
  Path,
  ReadSupport,
} from '../../src/compat/parquet-java/index.js'
import { collect } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

export const builderOf = (path: string) => ParquetReader.builder(new GroupReadSupport(), new Path(path))

export function confOf(values: Record<string, string>): Configuration {
  const conf = new Configuration()
  for (const [key, value] of Object.entries(values)) conf.set(key, value)
  return conf
}

export function readGroups(path: string, { filter, schema }: { filter?: FilterPredicate; schema?: string } = {}) {
  const builder = builderOf(path).withFilter(filter ? FilterCompat.get(filter) : FilterCompat.NOOP)
  if (schema !== undefined) builder.withConf(confOf({ [ReadSupport.PARQUET_READ_SCHEMA]: schema }))
  return collect(builder.build())
}

export const idsOf = (groups: Group[]): number[] => groups.map(group => group.getInteger('id', 0))

/** Gives the function that writes a file, which is removed after the calling file's tests. */
export function fileWriter(): (...file: Parameters<typeof w.writeParquet>) => string {
  const folder = tempFolder()
  let count = 0
  return (...file) => folder.write(`${count++}.parquet`, w.writeParquet(...file))
}
