// Profiles, single sign-on, and the roles of containers and instances, where the AWS SDK is installed.

import { messageOf } from '../../base/errors.js'
import { HAS_FILES } from '../../base/platform.js'
import type { S3Credentials } from './options.js'

type Chain = (options: { forceRefresh: boolean }) => Promise<S3Credentials>

/** A name that bundlers cannot follow, so that none of them asks for the package. */
const importPeer = (name: string): Promise<{ fromNodeProviderChain?(): Chain }> =>
  import(/* webpackIgnore: true */ /* @vite-ignore */ name)

/** One for the process: it keeps what it finds, which saves each `open` a trip to AWS. */
let chain: Promise<Chain | undefined> | undefined

/** Undefined if the package is absent, or finds that nothing is set up. */
export async function credentialsFromChain(forceRefresh: boolean): Promise<S3Credentials | undefined> {
  if (!HAS_FILES) return undefined
  chain ??= importPeer('@aws-sdk/credential-providers').then(
    sdk => sdk.fromNodeProviderChain?.(),
    () => undefined,
  )
  try {
    return await (await chain)?.({ forceRefresh })
  } catch (error) {
    // Only its message tells this from a source that is set up but fails, which must not pass for anonymous access.
    if (messageOf(error).startsWith('Could not load credentials from any providers')) return undefined
    throw error
  }
}
