/** Where a reader is. It moves on, so what is to be remembered is copied into a `LocatedValue`. */
export interface Cursor {
  readonly file: string
  readonly line: number
  /** A delimited file's delimiter, which hints at how it writes numbers. */
  readonly delimiter?: string
}

/** A value that a message may have to point at. */
export interface LocatedValue {
  readonly file: string
  readonly line: number
  readonly text: string
}

const MAX_SHOWN = 60

export const locatedValue = (text: string, { file, line }: Cursor): LocatedValue => ({ file, line, text })

export const showText = (text: string): string =>
  JSON.stringify(text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}…` : text)

/** As it would be typed in a shell. */
export const shellWord = (text: string): string =>
  /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`
