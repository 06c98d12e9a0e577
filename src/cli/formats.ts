import { stringify } from '../index.js'

export const FORMATS = ['table', 'jsonl', 'json', 'csv'] as const
export type FormatName = (typeof FORMATS)[number]

/** Turns rows into text, a few at a time. Values come by column, so that columns keep their order whatever their names. */
export interface Format {
  rows(columns: readonly (readonly unknown[])[], count: number): string
  end(): string
}

/** A value as JSON shows it, without the quotes around a string. */
export function plainText(value: unknown): string {
  if (typeof value === 'string') return value
  const json = stringify(value)
  return json.startsWith('"') ? json.slice(1, -1) : json
}

function jsonObjects(names: readonly string[]): (columns: readonly (readonly unknown[])[], count: number) => string[] {
  const keys = names.map((name, i) => `${i > 0 ? ',' : ''}${JSON.stringify(name)}:`)
  return (columns, count) =>
    Array.from({ length: count }, (_, row) => {
      let text = '{'
      for (let i = 0; i < keys.length; i++) text += keys[i] + stringify(columns[i][row])
      return `${text}}`
    })
}

export function jsonLines(names: readonly string[]): Format {
  const objects = jsonObjects(names)
  return { rows: (columns, count) => `${objects(columns, count).join('\n')}\n`, end: () => '' }
}

export function jsonArray(names: readonly string[]): Format {
  const objects = jsonObjects(names)
  let isEmpty = true
  return {
    rows(columns, count) {
      const opening = isEmpty ? '[' : ','
      isEmpty = false
      return `${opening}\n${objects(columns, count).join(',\n')}`
    },
    end: () => (isEmpty ? '[]\n' : '\n]\n'),
  }
}

/** Null is an empty field, and the empty string a quoted one. */
function csvField(value: unknown): string {
  if (value === null) return ''
  const text = plainText(value)
  return text === '' || /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}

export function csv(names: readonly string[]): Format {
  let header = `${names.map(csvField).join(',')}\n`
  return {
    rows(columns, count) {
      let text = header
      header = ''
      for (let row = 0; row < count; row++) text += `${columns.map(column => csvField(column[row])).join(',')}\n`
      return text
    },
    end: () => header,
  }
}
