// An object in S3, read through the caller's own client of the AWS SDK.

import { type ByteSource, SourceError } from '../../index.js'
import { invalidArgument, joinPieces, messageOf } from '../../low-level/index.js'
import { importPeer } from './runtime.js'

/** Any other parameter of GetObject, such as `VersionId`, is passed on. */
export interface ClientParameters {
  /** The bucket's name. */
  Bucket: string
  /** The object's key. */
  Key: string
}

interface Reply {
  readonly ContentLength?: number
  readonly ETag?: string
  readonly Body?: Uint8Array | AsyncIterable<Uint8Array> | { transformToByteArray(): Promise<Uint8Array> }
}

type Command = new (parameters: object) => object

interface Commands {
  readonly HeadObjectCommand: Command
  readonly GetObjectCommand: Command
}

interface Sender {
  send(command: object): Promise<Reply>
}

/** Version 2 of the SDK gives a request, and version 3 a promise. */
type Method = (parameters: object) => Promise<Reply> | { promise(): Promise<Reply> }

type AnyClient = Partial<Sender & Commands & { S3Client: Sender; headObject: Method; getObject: Method }>
type Request = (verb: 'head' | 'get', parameters: object) => Promise<Reply>

async function requestsOf(client: AnyClient): Promise<Request> {
  if (typeof client?.getObject === 'function') {
    return (verb, parameters) => {
      const request = (client[`${verb}Object`] as Method).call(client, parameters)
      return 'promise' in request ? request.promise() : request
    }
  }
  const sender = (client?.S3Client ?? client) as Sender
  if (typeof sender?.send !== 'function') throw invalidArgument('the client', 'an S3 client of the AWS SDK', client)
  const { HeadObjectCommand, GetObjectCommand } = client.GetObjectCommand
    ? (client as Commands)
    : await importPeer<Commands>('@aws-sdk/client-s3', 'an S3Client')
  return (verb, parameters) => sender.send(new (verb === 'head' ? HeadObjectCommand : GetObjectCommand)(parameters))
}

async function bytesOfBody(body: Reply['Body']): Promise<Uint8Array> {
  if (!body) throw new Error('the reply has no body')
  if (ArrayBuffer.isView(body)) return body
  if ('transformToByteArray' in body) return body.transformToByteArray()
  const pieces: Uint8Array[] = []
  for await (const piece of body) pieces.push(piece)
  return joinPieces(pieces)
}

export async function s3Source(client: object, parameters: ClientParameters): Promise<ByteSource> {
  const { Bucket, Key } = parameters ?? {}
  if (!Bucket || !Key) throw invalidArgument('the parameters', 'an object with a Bucket and a Key', parameters)
  const name = `s3://${Bucket}/${Key}`
  const request = await requestsOf(client)
  const { ContentLength: size, ETag } = await request('head', parameters).catch(cause => {
    throw new SourceError(messageOf(cause) || String(cause), { file: name, cause })
  })
  if (!Number.isSafeInteger(size)) throw new SourceError('the reply gives no ContentLength', { file: name })
  return {
    name,
    size: size as number,
    fetchedFrom: size,
    async read(offset, length) {
      const reply = await request('get', { ...parameters, Range: `bytes=${offset}-${offset + length - 1}` })
      const bytes = await bytesOfBody(reply.Body)
      if (!ETag || !reply.ETag || reply.ETag === ETag) return bytes
      throw new SourceError('the object has changed since it was opened; open it again', { file: name })
    },
  }
}
