import { openSources } from '../sources.js'
import { columns } from './columns.js'
import { footer } from './footer.js'
import { info } from './info.js'
import { profile } from './profile.js'
import { type ReportFlags, runReport } from './report.js'
import { dictionary, pages, rowGroups } from './row-groups.js'
import { verify } from './verify.js'

const REPORTS = { info, columns, rowgroups: rowGroups, pages, dictionary, footer, profile }

export type ReportName = keyof typeof REPORTS | 'verify'

export const report = (name: ReportName, operands: readonly string[], flags: ReportFlags): Promise<void> =>
  name === 'verify'
    ? verify(operands, flags)
    : runReport(REPORTS[name], operands, flags, name === 'profile' ? openSources : undefined)
