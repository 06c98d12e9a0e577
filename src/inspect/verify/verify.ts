import { refuseSurplus } from '../../base/arguments.js'
import { mapAhead } from '../../base/look-ahead.js'
import { pace } from '../../base/pace.js'
import { readExactly } from '../../io/byte-source.js'
import type { Scan } from '../../scan/scan.js'
import type { Deletes } from '../../scan/table.js'
import { readingOf } from '../../scan/table.js'
import { columnsOf, type StoredField } from '../../schema/stored-field.js'
import { converterFor } from '../../vector/convert.js'
import { Chunk } from '../chunk.js'
import { withDecoder } from '../decoding.js'
import { EntrySpace } from '../entries.js'
import { executionOf, type InspectedFile, openInspected } from '../files.js'
import { type Advice, Adviser } from './advice.js'
import { ChunkCheck } from './check-chunk.js'
import { type Checked, type Fault, Findings } from './findings.js'

const MAGIC_BYTES = 4
/** Remote chunks are checked this many at a time, so that round trips overlap. */
const REMOTE_CHUNKS_AT_ONCE = 8

/** What {@link verify} found. The files are sound if `faultCount` is 0. */
export interface Verification {
  /** How much of each thing was checked. */
  readonly checked: Readonly<Checked>
  /** The number of faults, including any that `faults` leaves out. */
  readonly faultCount: number
  /** The first thousand faults. */
  readonly faults: readonly Fault[]
  /** What is sound, but makes the files slow or large. */
  readonly advice: readonly Advice[]
}

interface Run {
  readonly findings: Findings
  readonly adviser: Adviser
  readonly idleSpaces: EntrySpace[]
}

async function checkFrame({ parquet, execution, locked }: InspectedFile, findings: Findings): Promise<void> {
  const { name: file, metadata, source } = parquet
  const magic = String.fromCharCode(...(await readExactly(source, 0, MAGIC_BYTES, execution.signal)))
  if (!/^PAR[1E]$/.test(magic)) findings.fault('it does not start with "PAR1"', { file })
  const rows = metadata.rowGroups.reduce((sum, { numRows }) => sum + numRows, 0)
  if (rows !== metadata.numRows)
    findings.fault(`the footer gives ${metadata.numRows} rows, but its row groups have ${rows}`, { file })
  for (const column of locked)
    findings.fault('it is encrypted, and cannot be checked without its key', { file, column }, 'DECRYPTION')
}

const holdsVariant = ({ type, children }: StoredField): boolean =>
  type.kind === 'variant' || children.some(holdsVariant)

/** Leaves that are each sound may still disagree about the lists and nulls above them, or add up to no variant. */
function checkAssembly(file: InspectedFile, rowGroup: number, field: StoredField): Promise<void> {
  const rows = file.parquet.rowCount(rowGroup)
  return withDecoder(file, { rowGroup, field }, async ({ reader, drive, span }) => {
    const convert =
      holdsVariant(field) &&
      converterFor(field, {
        ...(await readingOf(file.execution.table, [field])),
        map: 'entries',
        json: undefined,
        binary: undefined,
      })
    for (let done = 0; done < rows; done += span) {
      const vector = await drive(reader.read({ span: Math.min(span, rows - done) }))
      if (convert) convert(vector, 0, vector.length)
      await pace(file.execution.signal)
    }
  })
}

/** Each chunk has its own findings, so that they can be listed in order whichever chunk is done first. */
async function checkChunk(chunk: Chunk, { idleSpaces }: Run): Promise<[Chunk, Findings, ChunkCheck | undefined]> {
  const findings = new Findings()
  const check = new ChunkCheck(chunk, findings)
  const space = idleSpaces.pop() ?? (await EntrySpace.create())
  const decoded = await findings.attempt(check.place, () => check.run(space).then(() => check))
  idleSpaces.push(space)
  return [chunk, findings, decoded]
}

async function checkRowGroup(file: InspectedFile, rowGroup: number, run: Run): Promise<void> {
  const { findings, adviser } = run
  const { parquet, execution } = file
  const { rowGroups } = parquet.metadata
  const rows = parquet.rowCount(rowGroup)
  if (rows === 0) return
  const place = { file: parquet.name, rowGroup }
  const decoded = new Set<number>()
  const atOnce = parquet.isRemote ? REMOTE_CHUNKS_AT_ONCE : 1
  const checks = mapAhead(file.leaves, atOnce, leaf => checkChunk(new Chunk(file, rowGroup, leaf), run))
  for await (const [chunk, found, check] of checks) {
    findings.merge(found)
    if (check) {
      decoded.add(chunk.leaf.column.index)
      adviser.noteChunk(chunk, check.largestPageBytes)
    }
    execution.keeper.advance(0)
  }
  for (const field of parquet.fields) {
    const columns = columnsOf([field])
    if ((columns.length > 1 || holdsVariant(field)) && columns.every(({ index }) => decoded.has(index)))
      await findings.attempt(place, () => checkAssembly(file, rowGroup, field))
  }
  const bytes = rowGroups[rowGroup].columns.reduce(
    (sum, { metaData }) => sum + (metaData?.totalUncompressedSize ?? 0),
    0,
  )
  adviser.noteRowGroup(rows, bytes, rowGroup === rowGroups.length - 1)
  findings.checked.rowGroups++
  findings.checked.rows += rows
  execution.keeper.advance(rows)
}

async function checkFile(file: InspectedFile, run: Run): Promise<void> {
  const { findings, adviser } = run
  const { parquet, execution, leaves } = file
  execution.keeper.countFile(parquet, parquet.footerBytesRead)
  adviser.noteFile(parquet.source.size)
  await checkFrame(file, findings)
  parquet.checkExpansion(leaves.map(({ column }) => column))
  for (const rowGroup of parquet.metadata.rowGroups.keys())
    await findings.attempt({ file: parquet.name, rowGroup }, () => checkRowGroup(file, rowGroup, run))
}

/** A table whose deletes cannot be read is unreadable, however sound its data files are. */
async function readDeletes(
  { filter, positions, keyTable }: Deletes,
  signal = new AbortController().signal,
): Promise<void> {
  await positions(signal)
  for (const { condition } of filter) if (condition.op === 'notDeleted') await keyTable?.(condition.keyTable, signal)
}

/**
 * Finds out whether files are sound. It decodes every page of a scan's files and columns, and compares what the files claim
 * with what they hold. It reports damage rather than throwing, and goes on past a damaged chunk or file.
 *
 * | It checks | Against |
 * | --- | --- |
 * | Every page | Its checksum, its type (UTF-8, ranges, WKB, variants), and the other leaves of its column |
 * | Statistics of chunks and page headers, and column indexes | The decoded bounds, and the counts of nulls and NaNs |
 * | A column index's claim to ascend or descend | Its bounds |
 * | A row group's claim to be sorted | The values of the first sorting column, apart from nulls and NaN |
 * | Bounding boxes and geometry types | Each vertex and geometry. A geography may lie 10⁻⁹ degrees outside, for rounding. |
 * | Offset indexes | The pages' positions, sizes and rows |
 * | Bloom filters | Each value |
 * | The footer's row count, and its claim that a chunk is all dictionary | The row groups, and the pages |
 *
 * Outside an index, the bound of a number must be the very least or greatest value, unless it is marked as inexact. The
 * bound of text must be so only if it is marked as exact. A column whose key is missing counts as a fault.
 *
 * It does not compare bounds that have no defined order, such as those of text from before parquet-mr 1.10. Nor does it
 * compare size statistics, distinct counts, or the statistics in the page headers of a list that has no offset index. Of a
 * table, it verifies the data files and reads the deletes, but does not compare the figures in the manifests or the log.
 */
export async function verify<Row, Whole>(scan: Scan<Row, Whole>): Promise<Verification> {
  refuseSurplus('verify', arguments, 1)
  const execution = await executionOf(scan)
  const [findings, adviser] = [new Findings(), new Adviser()]
  const run = { findings, adviser, idleSpaces: [] }
  // A table's manifests may be damaged too.
  await findings.attempt({}, async () => {
    for await (const { dataFile } of execution.table.list(execution, false)) {
      findings.checked.files++
      await findings.attempt({}, async () => checkFile(await openInspected(dataFile, execution), run))
      const { deletes } = dataFile
      if (deletes) await findings.attempt({}, () => readDeletes(deletes, execution.signal))
    }
  })
  const { checked, faultCount, faults } = findings
  return { checked, faultCount, faults, advice: adviser.advice }
}
