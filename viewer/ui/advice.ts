// The library's messages advise programs and commands. The page has neither options nor flags, so it gives its own advice.

import { MarquetError, messageOf } from '../../src/base/errors.js'

const REWORDINGS: readonly (readonly [advice: RegExp, forThePage: string])[] = [
  [/mergeSchema or --merge-schema/, 'merging the schemas'],
  [
    /allowPlaintext( \(--allow-plaintext\))?,?(?= reads it( unchecked)?$)/,
    '“Also read what is not encrypted”, among the keys,',
  ],
  [/the option types, or make it null with the option nulls$/, '“Change how it is read…”, or make it null there'],
  [/limits\.\w+ allows/, 'this page allows'],
  [/http\.maxDownloadBytes/, 'the page downloads whole'],
  [/(, which read|, or give gzipped text to read)(Csv|Json) .*$/, ''],
  [/, which openTable from marquet\/iceberg reads$/, "; open the table's folder"],
  [
    /; name the metadata file itself, or go through its catalog$/,
    '; open the metadata file by its URL, or with marquet view',
  ],
  [/; (values: \{ \w+: '\w+' \} or --|partitions: false |a catalog that you trust ).*$/, ''],
  [/^(.*it is Parquet, not text): read it with open$/s, '$1'],
  [/--types (takes|has no type)/, '“Column types” $1'],
]

/** An error's text, for a person at the page. */
export function messageFor(error: unknown): string {
  if (!(error instanceof MarquetError)) return `unexpected error: ${messageOf(error)}`
  return REWORDINGS.reduce((message, [advice, forThePage]) => message.replace(advice, forThePage), error.message)
}
