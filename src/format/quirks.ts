import type { DataType } from '../schema/field.js'
import type { FileMetadata } from './metadata.js'

/** What a file's writer is known to get wrong, or to do its own way. Plain data. */
export interface Quirks {
  /** A DELTA_BYTE_ARRAY page may start with a prefix of the last value of the page before. */
  readonly prefixesCrossPages: boolean
  /** A chunk's size leaves out its dictionary page's header. */
  readonly chunkSizeOmitsHeader: boolean
  /** Version 2 pages are compressed even where they say that they are not. */
  readonly v2AlwaysCompressed: boolean
  /** The `min` and `max` of byte arrays may be any bytes at all. */
  readonly corruptBinaryBounds: boolean
  /** The bounds of decimals and half floats that are stored as bytes were computed in the wrong order, even `min_value` and `max_value`. */
  readonly misorderedDecimalBounds: boolean
  /** Dates and 64-bit timestamps count days in the hybrid Julian calendar. */
  readonly julianDates: boolean
  readonly julianInt96: boolean
  /** The zone in which Spark counted those days. */
  readonly julianZone: string
}

type Version = readonly [major: number, minor: number, patch: number]

function parseVersion(text: string | undefined): Version | undefined {
  const match = /^v?(\d+)\.(\d+)(?:\.(\d+))?/.exec(text ?? '')
  return match ? [Number(match[1]), Number(match[2]), Number(match[3] ?? 0)] : undefined
}

function isBefore(version: Version | undefined, limit: Version): boolean {
  return version !== undefined && (version[0] - limit[0] || version[1] - limit[1] || version[2] - limit[2]) < 0
}

export function quirksOf({
  createdBy = '',
  keyValueMetadata = [],
}: Pick<FileMetadata, 'createdBy' | 'keyValueMetadata'>): Quirks {
  const [application, versionText] = createdBy.trim().split(' version ')
  const version = parseVersion(versionText)
  // The earliest parquet-mr gave no version, or no name at all.
  const isMrBefore = (limit: Version): boolean =>
    version === undefined || (application === 'parquet-mr' && isBefore(version, limit))

  const sparkKey = (name: string): { value?: string } | undefined =>
    keyValueMetadata.find(({ key }) => key === `org.apache.spark.${name}`)
  const spark = parseVersion(sparkKey('version')?.value)

  return {
    prefixesCrossPages: isMrBefore([1, 8, 0]),
    chunkSizeOmitsHeader: isMrBefore([1, 2, 9]),
    v2AlwaysCompressed: application === 'parquet-cpp' && isBefore(version, [2, 0, 0]),
    corruptBinaryBounds: isMrBefore([1, 8, 0]),
    // Polars joins its pages' bounds as unsigned bytes.
    misorderedDecimalBounds:
      /^polars\b/i.test(application) || (application.startsWith('parquet-cpp') && isBefore(version, [4, 0, 0])),
    julianDates: isBefore(spark, [3, 0, 0]) || sparkKey('legacyDateTime') !== undefined,
    julianInt96: isBefore(spark, [3, 1, 0]) || sparkKey('legacyINT96') !== undefined,
    julianZone: sparkKey('timeZone')?.value ?? 'UTC',
  }
}

/** Whether the file counts this type's days in the hybrid Julian calendar. Spark never did for zoneless timestamps. */
export function isJulian(type: DataType, quirks: Quirks): boolean {
  if (type.kind === 'int96') return quirks.julianInt96
  return (
    quirks.julianDates && (type.kind === 'date' || (type.kind === 'timestamp' && type.utc && type.unit !== 'NANOS'))
  )
}
