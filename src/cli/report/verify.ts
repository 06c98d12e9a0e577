import { CorruptFileError } from '../../base/errors.js'
import { type Verification, verify as verifyScan } from '../../inspect/index.js'
import { counted, formatCount } from './cells.js'
import { facts, heading, paragraph } from './layout.js'
import type { Report } from './report.js'

const SHOWN_FAULTS = 50

const bullet = (text: string): string => paragraph(`- ${text}`, undefined, '  ')

function layOut({ checked, faultCount, faults, advice }: Verification): string {
  const compared = (count: number): string => (count === 0 ? 'none' : `${formatCount(count)} checked`)
  const parts = [
    facts([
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

export async function verify(report: Report): Promise<void> {
  const verification = await verifyScan(report.scan)
  await report.whole(verification, () => layOut(verification))
  const [first] = verification.faults
  if (!first) return
  const isInView = process.stdout.isTTY && !report.isJson
  const faults = counted(verification.faultCount, 'fault')
  throw new CorruptFileError(isInView ? `found ${faults}` : `${faults}; the first: ${first.message}`)
}
