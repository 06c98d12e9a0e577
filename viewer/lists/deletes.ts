// Which of a table's delete files apply to which data files, in a snapshot and under a query.

import type { FileFates } from '../../src/inspect/skip-map.js'
import type { SourceFile, Version } from '../data/source.js'
import { type Child, el } from '../ui/dom.js'
import { count, counted } from '../ui/format.js'
import { longText } from './long-text.js'

const MOST_NAMES = 100

export const CONTENTS = { data: 'data', positions: 'position deletes', equality: 'equality deletes' }

/** The keys of the delete files that a query reads with a data file. Its filter may rule out some that apply. */
export function deletesRead({ key }: SourceFile, version: Version, fates: FileFates): readonly string[] {
  const listed = fates.opened.get(key)
  return (listed && version.deletesOf?.(listed)) ?? []
}

/** For each delete file's key, the data files that have it among their `keysOf`. */
export function byDeleteFile(
  files: readonly SourceFile[],
  keysOf: (file: SourceFile) => readonly string[],
): Map<string, SourceFile[]> {
  const targets = new Map<string, SourceFile[]>()
  for (const file of files) for (const key of keysOf(file)) targets.get(key)?.push(file) ?? targets.set(key, [file])
  return targets
}

/** A line for each file. */
export function fileList(files: readonly SourceFile[], noteOf: (file: SourceFile) => string = () => ''): HTMLElement {
  const lines = files
    .slice(0, MOST_NAMES)
    .map(file => el('li', {}, longText(file.name, 'the name'), el('span', 'muted', noteOf(file))))
  const rest = files.length - MOST_NAMES
  return el('ul', 'file-list', ...lines, rest > 0 && el('li', 'muted', `and ${count(rest)} more`))
}

/** Names the deletes that apply to a data file. Undefined if none does. */
export function deletesOn(file: SourceFile, version: Version, fates: FileFates | undefined): Child {
  const { deletes = [], deletedRows } = file
  if (deletedRows) return `a deletion vector of ${counted(deletedRows, 'row')}`
  if (deletes.length === 0) return undefined
  const read = fates && new Set(deletesRead(file, version, fates))
  return fileList(deletes, ({ key, content, rows = 0 }) => {
    const outcome = read?.has(key) === false ? ', not needed by this query' : ''
    return ` ${CONTENTS[content]}, ${counted(rows, 'row')}${outcome}`
  })
}
