// What the commands that inspect have in common.

import { type Scan, stringify } from '../../index.js'
import type { Flags, Scannable } from '../flags.js'
import { print } from '../output.js'
import { scanOf } from '../query.js'
import { Reporter } from '../reporter.js'
import { openParquet } from '../sources.js'
import { escapeControls } from '../terminal-text.js'
import { Tables } from './layout.js'

export interface ReportFlags extends Flags {
  readonly rowGroup?: number
  readonly entries?: number
}

/** Prints a report as JSON, or laid out for people. */
export class ReportPrinter {
  readonly flags: ReportFlags
  readonly tables: Tables = new Tables()
  readonly isJson: boolean
  readonly reporter: Reporter
  #parts = 0

  constructor(flags: ReportFlags, reporter: Reporter) {
    this.flags = flags
    this.isJson = flags.format === 'json'
    this.reporter = reporter
  }

  /** A report that is one value. */
  whole(value: unknown, layOut: () => string): Promise<void> {
    return this.#print(this.isJson ? `${escapeControls(stringify(value))}\n` : layOut() + this.tables.note)
  }

  /** Prints one of many parts, as it comes. In JSON, the parts are the items of an array. */
  part(value: unknown, layOut: () => string): Promise<void> {
    const isFirst = this.#parts++ === 0
    if (this.isJson) return this.#print(`${isFirst ? '[' : ','}\n${escapeControls(stringify(value))}`)
    return this.#print((isFirst ? '' : '\n') + layOut())
  }

  /** Ends the output. If there were no parts, `ifNone` tells people why. */
  end(ifNone: string): Promise<void> {
    if (this.#parts === 0) return this.#print(this.isJson ? '[]\n' : `${ifNone}\n`)
    return this.#print(this.isJson ? '\n]\n' : this.tables.note)
  }

  #print(text: string): Promise<void> {
    this.reporter.erase()
    return print(text, { isEscaped: true })
  }
}

export class Report extends ReportPrinter {
  readonly scan: Scan

  constructor(scan: Scan, flags: ReportFlags, reporter: Reporter) {
    super(flags, reporter)
    this.scan = scan
  }
}

export async function runReport(
  job: (report: Report) => Promise<void>,
  operands: readonly string[],
  flags: ReportFlags,
  open: (operands: readonly string[], flags: Flags) => Promise<Scannable> = openParquet,
): Promise<void> {
  const reporter = new Reporter(false, false)
  try {
    const scan = await scanOf(await open(operands, flags), flags, { onProgress: reporter.scanProgress })
    await job(new Report(scan, flags, reporter))
  } finally {
    reporter.erase()
  }
}
