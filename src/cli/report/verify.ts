import { CorruptFileError, MarquetError } from '../../base/errors.js'
import { Dataset } from '../../dataset/dataset.js'
import { openFileTable } from '../../dataset/file-table.js'
import { type OpenOptions, open, type Source } from '../../index.js'
import { type Verification, verify as verifyScan } from '../../inspect/index.js'
import { Findings } from '../../inspect/verify/findings.js'
import { fileFinder } from '../../io/open-source.js'
import type { FoundFile } from '../../io/store.js'
import { isWrongUsage, type Scannable } from '../flags.js'
import { exitStatus } from '../output.js'
import { scanOf } from '../query.js'
import { Reporter } from '../reporter.js'
import { type Opener, openParquet } from '../sources.js'
import { counted, formatCount } from './cells.js'
import { heading, paragraph, propertyList } from './layout.js'
import { type ReportFlags, ReportPrinter } from './report.js'

const SHOWN_FAULTS = 50

const bullet = (text: string): string => paragraph(`- ${text}`, undefined, '  ')

function layOut({ checked, faultCount, faults, advice }: Verification): string {
  const compared = (count: number): string => (count === 0 ? 'none' : `${formatCount(count)} checked`)
  const parts = [
    propertyList([
      [
        'Read',
        `${counted(checked.files, 'file')}, ${counted(checked.rowGroups, 'row group')}, ${counted(checked.rows, 'row')}`,
      ],
      ['Pages', `${formatCount(checked.pages)} checked`],
      ['Checksums', compared(checked.checksums)],
      ['Statistics', compared(checked.statistics)],
      ['Offset indexes', compared(checked.offsetIndexes)],
      ['Column indexes', compared(checked.columnIndexes)],
      ['Bloom filters', compared(checked.bloomFilters)],
    ]),
  ]
  if (advice.length > 0) parts.push(heading('Advice') + advice.map(({ message }) => bullet(message)).join(''))
  const listed = faults.slice(0, SHOWN_FAULTS).map(({ message, place: { file } }, i) => {
    if (file === undefined) return bullet(message)
    const title = file === faults[i - 1]?.place.file ? '' : paragraph(file, 'bold')
    return title + bullet(message.slice(file.length).replace(/^[,:] /, ''))
  })
  if (faultCount > SHOWN_FAULTS) listed.push(paragraph(`and ${formatCount(faultCount - SHOWN_FAULTS)} more`, 'dim'))
  parts.push(
    faultCount === 0
      ? paragraph('No faults.', 'green')
      : paragraph(counted(faultCount, 'fault'), 'red') + listed.join(''),
  )
  return parts.join('\n')
}

/** Any other error is wrong usage, or a bug. */
function asFault(error: unknown): MarquetError {
  if (error instanceof MarquetError && !isWrongUsage(error)) return error
  throw error
}

/** Opens the files that have a readable footer, and tells of the others. If none has, the last one's error is thrown. */
async function openReadable(
  sources: readonly Source[],
  options: OpenOptions,
  onFault: (fault: MarquetError) => void,
): Promise<Scannable> {
  const faults: MarquetError[] = []
  const keep = (error: unknown): undefined => void faults.push(asFault(error))
  const find = fileFinder(options)
  const readable: FoundFile[] = []
  for (const source of sources) {
    for (const file of (await find(source).catch(keep)) ?? [])
      if (await openFileTable([file], { keys: options.keys, limits: options.limits, partitions: false }).catch(keep))
        readable.push(file)
  }
  const last = readable.length === 0 ? faults.pop() : undefined
  faults.forEach(onFault)
  if (last) throw last
  return new Dataset(
    await openFileTable(readable, options),
    readable.map(({ name }) => name),
  )
}

/** A file or table that cannot be opened is a fault like any other, and the other files are still checked. */
async function verifySources(
  operands: readonly string[],
  flags: ReportFlags,
  reporter: Reporter,
): Promise<Verification> {
  const findings = new Findings()
  function onFault({ reason, place, code }: MarquetError): undefined {
    findings.checked.files++
    findings.fault(reason, place, code)
  }
  const opener: Opener = (sources, options) =>
    open(sources, options).catch(() => openReadable(sources, options, onFault))
  const verification = await openParquet(operands, flags, opener)
    .then(source => scanOf(source, flags, { onProgress: reporter.scanProgress }))
    .then(verifyScan)
    .catch(error => onFault(asFault(error)))
  if (verification) findings.merge(verification)
  const { checked, faultCount, faults } = findings
  return { checked, faultCount, faults, advice: verification?.advice ?? [] }
}

export async function verify(operands: readonly string[], flags: ReportFlags): Promise<void> {
  const reporter = new Reporter(false, false)
  const verification = await verifySources(operands, flags, reporter).finally(() => reporter.erase())
  const report = new ReportPrinter(flags, reporter)
  // The faults decide the status even if the reader leaves before the end of the report.
  if (verification.faultCount > 0) exitStatus.success = exitStatus.failure
  await report.whole(verification, () => layOut(verification))
  const [first] = verification.faults
  if (!first) return
  const isInView = process.stdout.isTTY && !report.isJson
  const faults = counted(verification.faultCount, 'fault')
  throw new CorruptFileError(isInView ? `found ${faults}` : `${faults}; the first: ${first.message}`)
}
