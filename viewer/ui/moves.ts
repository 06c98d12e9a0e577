import { clamp } from './format.js'

export interface Position {
  readonly row: number
  readonly column: number
}

/** Where a key leads among `counts` rows and columns, if it is one that moves. */
export function moveFor(
  event: KeyboardEvent,
  from: Position,
  counts: Position,
  pageRows: number,
): Position | undefined {
  const far = Number.POSITIVE_INFINITY
  const step = event.ctrlKey || event.metaKey ? far : 1
  const moves: Record<string, [down: number, right: number] | undefined> = {
    ArrowUp: [-step, 0],
    ArrowDown: [step, 0],
    ArrowLeft: [0, -step],
    ArrowRight: [0, step],
    PageUp: [-pageRows, 0],
    PageDown: [pageRows, 0],
    Home: [-far, 0],
    End: [far, 0],
  }
  const move = event.altKey ? undefined : moves[event.key]
  return (
    move && {
      row: clamp(from.row + move[0], 0, counts.row - 1),
      column: clamp(from.column + move[1], 0, counts.column - 1),
    }
  )
}

/** A letter's shortcut, such as `s` or `ctrl+a`, whatever Shift and Caps Lock do. Where the layout is not Latin, the key's place counts. */
export function shortcutOf({ key, code, ctrlKey, metaKey, altKey }: KeyboardEvent): string | undefined {
  const letter = /^[ -~]$/.test(key) ? key : /^Key(.)$/.exec(code)?.[1]
  return letter && !altKey ? `${ctrlKey || metaKey ? 'ctrl+' : ''}${letter.toLowerCase()}` : undefined
}
