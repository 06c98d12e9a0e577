// Packages that only some files and clients need.

import { UnsupportedError } from '../../base/errors.js'
import { once } from '../../base/lazy.js'

export interface Bson {
  serialize(document: object): Uint8Array
  deserialize(bytes: Uint8Array): unknown
}

/** The name is a variable, which bundlers cannot follow, so that none of them asks for the package. */
export function importPeer<Module>(name: string, user: string): Promise<Module> {
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name).catch(cause => {
    throw new UnsupportedError(`${user} needs the package ${name}, which could not be loaded`, { cause })
  })
}

export const loadBson: () => Promise<Bson> = once(() => importPeer<Bson>('bson', 'a BSON column'))
