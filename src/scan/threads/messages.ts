// What the calling thread and a worker say to each other. A run is one task on one worker, known by its id.

import type { KeyName } from '../../crypto/keyring.js'
import type { FileIdentity } from '../../io/byte-source.js'
import type { Task } from '../task.js'
import type { PackedError } from './packed-error.js'
import type { Parcel } from './parcel.js'

export type Order = { readonly id: number } & (
  | {
      readonly type: 'run'
      readonly task: Task
      readonly sourceSize: number
      /** Absent where the worker must ask for the bytes. */
      readonly localFile?: FileIdentity
      /** The run pauses once it has sent this many bytes more than it has been credited with since. */
      readonly credit: number
    }
  | { readonly type: 'credit'; readonly bytes: number }
  | { readonly type: 'cancel' }
  | { readonly type: 'bytes'; readonly request: number; readonly bytes: Uint8Array }
  | { readonly type: 'noBytes'; readonly request: number; readonly error: PackedError }
)

/** What a run has done since it last said. */
export interface Usage {
  bytes: number
  pages: number
}

export type Wanted =
  { readonly offset: number; readonly length: number } | { readonly keyTable: number } | { readonly key: KeyName }

export type Report = { readonly id: number; readonly usage: Usage } & (
  | { readonly type: 'result'; readonly parcel: Parcel }
  | { readonly type: 'done' }
  | { readonly type: 'failed'; readonly error: PackedError }
  | { readonly type: 'read'; readonly request: number; readonly wanted: Wanted }
)

/** A worker's first message. */
export const READY = 'marquet is ready'

export type Post<Message> = (message: Message, transfer?: ArrayBuffer[]) => void
