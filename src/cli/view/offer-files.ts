// Offers the files that the operands name as the command starts, and no others.

import { realpathSync } from 'node:fs'
import { isAbsolute, join, parse, relative, sep } from 'node:path'
import { CorruptFileError, SourceError } from '../../base/errors.js'
import { checkOpenOptions } from '../../dataset/options.js'
import { parseTypeNames } from '../../import/values/column-type.js'
import type { ByteSource } from '../../io/byte-source.js'
import { pathOf } from '../../io/local-store.js'
import { fileFinder, type Source, urlOf } from '../../io/open-source.js'
import { isLocal, isWebUrl } from '../../io/schemes.js'
import type { FoundFile } from '../../io/store.js'
import { mayBeRemoteTable } from '../../table-formats/recognise.js'
import { type Flags, headersOf, readOptionsOf } from '../flags.js'
import { parsePartitions } from '../lists.js'
import { sourcesOf } from '../piped-source.js'
import { formatsOfText } from '../sources.js'
import { CSV_FLAGS, type TextFlags } from '../text-flags.js'
import type { PageOptions, SourceName, SourceSettings } from './protocol.js'
import { hasKnownEnding, keptOpen, type Offer } from './server.js'

const isOnThisMachine = (source: Source): boolean => typeof source !== 'string' || isLocal(source)

/** A link that was named may lead anywhere. One that was merely found must stay in the folder that was named. */
function refuseEscape({ name, folders, rootDepth }: FoundFile, path: string): void {
  const top = parse(path).root
  // On Windows, the drive is the first of the folders.
  const root = join(top, ...folders.slice(top.split(sep).filter(Boolean).length, rootDepth))
  const way = relative(realpathSync(root), realpathSync(path))
  if (way.split(sep)[0] !== '..' && !isAbsolute(way)) return
  throw new SourceError('it is a link that leads out of the folder; to view it, name the file itself', { file: name })
}

/** An open local file refuses to be read once its path leads to another, so a link that is made later gains nothing. */
async function pin(file: FoundFile, operand: Source): Promise<ByteSource> {
  const source = await file.source()
  const url = typeof operand === 'string' ? urlOf(operand) : undefined
  const wasNamed = file.name === (url ? pathOf(url) : operand)
  if (source.localFile && !wasNamed) refuseEscape(file, source.localFile.path)
  return source
}

function pageOptionsOf(flags: Flags): PageOptions {
  const { partitions, fileNameColumn, rowNumberColumn } = flags
  const { values, limits } = readOptionsOf(flags)
  const declared = typeof partitions === 'string' ? parsePartitions(partitions) : partitions
  const options = { values, limits, partitions: declared, fileNameColumn, rowNumberColumn }
  checkOpenOptions('options', options)
  return options as PageOptions
}

function settingsOf(flags: Flags & TextFlags): SourceSettings {
  const { from, mergeSchema, encoding, decimalMark, dateOrder, null: nulls } = flags
  const types = flags.types === undefined ? undefined : Object.fromEntries(parseTypeNames(flags.types))
  const ofCsv = Object.fromEntries(CSV_FLAGS.map(name => [name, flags[name]]))
  return { ...ofCsv, from, mergeSchema, encoding, decimalMark, dateOrder, nulls, types }
}

function titleOf({ operands }: SourceName, files: readonly FoundFile[]): string {
  if (files.length === 1) return files[0].name
  return operands.length === 1 ? operands[0] : `${files[0].name} and ${files.length - 1} more`
}

export async function offerFiles(
  operands: readonly string[],
  name: SourceName,
  flags: Flags & TextFlags,
): Promise<Offer> {
  const options = pageOptionsOf(flags)
  const settings = settingsOf(flags)
  const isText = formatsOfText(operands, flags) !== undefined
  const remoteOptions = { headers: headersOf(flags) }
  checkOpenOptions('options', remoteOptions)
  const find = fileFinder({ ...remoteOptions, takesAnyFormat: isText })
  const found: (FoundFile & { pinned?: ByteSource })[] = []
  for (const operand of await sourcesOf(operands)) {
    for (const file of await find(operand))
      found.push(isOnThisMachine(operand) ? { ...file, pinned: await pin(file, operand) } : file)
  }

  const open = keptOpen()
  function fileFor(id: string): Promise<ByteSource> | undefined {
    const file = /^(0|[1-9]\d*)$/.test(id) ? found.at(Number(id)) : undefined
    return file && (file.pinned ? Promise.resolve(file.pinned) : open(id, () => file.source()))
  }
  // A wrong address or a refusal is better told here than in a browser.
  const first = (await fileFor('0')) as ByteSource
  // A web server may answer for a table's folder with a page.
  if (!isText && isWebUrl(operands[0]) && mayBeRemoteTable(operands[0]) && !(await hasKnownEnding(first)))
    throw new CorruptFileError('it does not end as a Parquet file does', { file: first.name })
  const files = found.map(({ name, folders, rootDepth, size, pinned }) => ({
    name,
    folders,
    rootDepth,
    size: pinned?.size ?? size,
    isLocal: pinned !== undefined,
  }))
  return { contents: { kind: 'files', title: titleOf(name, found), name, options, settings, files }, fileFor }
}
