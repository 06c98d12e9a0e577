// What a runtime may lack: Node's `Buffer`, and the optional packages that only some files and clients need.

import { UnsupportedError } from '../../index.js'

/** The same memory as a `Buffer`. Where the runtime has none, the bytes stay a `Uint8Array`. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return typeof Buffer === 'function' ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : (bytes as Buffer)
}

export interface Bson {
  serialize(document: object): Uint8Array
  deserialize(bytes: Uint8Array): unknown
}

/** Imports by a name that bundlers cannot follow, so that none of them demands the package. */
export function importPeer<Module>(name: string, user: string): Promise<Module> {
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name).catch(cause => {
    throw new UnsupportedError(`${user} needs the package ${name}, which could not be loaded`, { cause })
  })
}

export const loadBson = (): Promise<Bson> => importPeer('bson', 'a BSON column')
