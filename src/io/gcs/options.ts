// No check here shows the value that it refuses, since a secret may have been put in the wrong place.

import { aBoolean, isObject, type OptionCheck, optionsOf } from '../../base/arguments.js'
import { checkAnonymous, checkEndpoint, checkExpiration, demand, isToken } from '../bucket/checks.js'

export const GOOGLE = 'https://storage.googleapis.com'

/** Credentials for Google Cloud Storage: an OAuth 2.0 access token, or the access ID and the secret of an HMAC key. */
export type GcsCredentials = (
  | { readonly token: string }
  | { readonly accessKeyId: string; readonly secretAccessKey: string }
) & {
  /**
   * When they expire. The function that gave them is called again five minutes earlier, or halfway if they last under
   * ten minutes.
   */
  readonly expiration?: Date
}

/** How to reach Google Cloud Storage. */
export interface GcsOptions {
  /**
   * Credentials, or a function that gives them. The function is called again shortly before their `expiration`, and
   * when the server refuses its token. If it throws, the error shows only the name of what it threw, since the message
   * may hold a secret.
   *
   * Bundlers leave out `google-auth-library`, so to use it in a bundle, pass
   * `async () => ({ token: await auth.getAccessToken() })`.
   */
  readonly credentials?: GcsCredentials | (() => GcsCredentials | Promise<GcsCredentials>)
  /** Sends requests without credentials. It also skips the search for them, which may wait for a metadata server. */
  readonly anonymous?: boolean
  /**
   * The URL of the service, without the bucket. The default is `STORAGE_EMULATOR_HOST`, or else
   * `https://storage.googleapis.com`. An emulator must serve the XML API, and Application Default Credentials are not
   * sent to one that the variable names.
   */
  readonly endpoint?: string
  /** The project that pays for the requests, which a requester-pays bucket needs. The default is `GS_USER_PROJECT`. */
  readonly userProject?: string
}

export const checkGcsCredentials: OptionCheck = (name, value) => {
  const fields = (isObject(value) ? value : {}) as Record<string, unknown>
  const { token, accessKeyId, secretAccessKey, expiration } = fields
  demand(
    'token' in fields ? isToken(token) : isToken(accessKeyId) && isToken(secretAccessKey),
    name,
    'a token, or an accessKeyId and a secretAccessKey, each ASCII text without spaces',
  )
  checkExpiration(name, expiration)
}

export const checkProject: OptionCheck = (name, value) => demand(isToken(value), name, "a project's ID or number")

const checkEach: OptionCheck = optionsOf<GcsOptions>({
  credentials: (name, value) => typeof value === 'function' || checkGcsCredentials(name, value),
  anonymous: aBoolean,
  endpoint: checkEndpoint,
  userProject: checkProject,
})

export function checkGcsOptions(options: GcsOptions): void {
  checkEach('gcs', options)
  checkAnonymous('gcs', options)
}
