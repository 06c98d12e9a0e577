// Parsers for the values of flags.

import { InvalidArgumentError as InvalidFlagError } from 'commander'

export const countFrom =
  (least: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text)) && Number(text) >= least) return Number(text)
    throw new InvalidFlagError(`It must be a whole number, ${least} or more.`)
  }

export const collect = (value: string, before: readonly string[] = []): string[] => [...before, value]

export const join = (list: string, before?: string): string => (before === undefined ? list : `${before},${list}`)
