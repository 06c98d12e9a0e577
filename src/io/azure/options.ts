// No check here shows the value that it refuses, since a secret may have been put in the wrong place.

import { aBoolean, isObject, type OptionCheck, optionsOf } from '../../base/arguments.js'
import { checkAnonymous, checkEndpoint, checkExpiration, checkToken, demand, isToken } from '../bucket/checks.js'
import { parseAccount } from './address.js'

/**
 * Credentials for Azure: a bearer token of Microsoft Entra ID, a shared access signature (SAS), or an account's key.
 */
export type AzureCredentials = (
  | { readonly token: string }
  | { readonly sasToken: string }
  | { readonly accountKey: string }
) & {
  /**
   * When they expire. The function that gave them is called again five minutes earlier, or halfway if they last under
   * ten minutes. A SAS token's own expiry counts too.
   */
  readonly expiration?: Date
}

/** A credential of `@azure/identity`, such as `DefaultAzureCredential`. */
export interface AzureTokenCredential {
  /** Gives a bearer token for a scope. */
  getToken(scope: string): Promise<{ token: string; expiresOnTimestamp: number } | null>
}

/**
 * How to reach Azure Blob Storage and Data Lake Storage. Requests go to the account's blob service.
 *
 * Settings come from these options, then from the connection strings, and then from the other variables. Any of those
 * that names another account than the address does, even by its endpoint's host, is passed over.
 */
export interface AzureOptions {
  /**
   * Credentials, a function that gives them, or a credential of `@azure/identity`. The function is called again shortly
   * before their `expiration`, and when the server says that they have expired.
   *
   * Bundlers leave out `@azure/identity`, so to use it in a bundle, pass `new DefaultAzureCredential()`.
   */
  readonly credentials?: AzureCredentials | AzureTokenCredential | (() => AzureCredentials | Promise<AzureCredentials>)
  /**
   * Sends requests without credentials. It also skips the search for them, which may wait for an instance's metadata
   * service.
   */
  readonly anonymous?: boolean
  /**
   * The storage account that the credentials are for, and that of an address which names none. Outside Azure's public
   * cloud, give its host name. The default is `AZURE_STORAGE_ACCOUNT` or `AZURE_STORAGE_ACCOUNT_NAME`.
   *
   * Credentials go only to an account that you have named, here or in the address that you open, and any other is read
   * anonymously. So set this if a table's files are in another account than its folder, if its folder is not at Azure,
   * or if its catalog vends no credentials. A worker needs it for the tasks of such tables, and of any catalog's.
   */
  readonly account?: string
  /**
   * The URL of the account's blob service, without the container. An emulator's URL has the account in its path. The
   * default is `AZURE_STORAGE_SERVICE_ENDPOINT` or `AZURE_STORAGE_ENDPOINT`.
   *
   * It is not needed for a host in Azure's public, Chinese or US government cloud, in a DNS zone such as
   * `ACCOUNT.z01.dfs.storage.azure.net`, or at OneLake.
   */
  readonly endpoint?: string
  /**
   * A connection string, which gives the account, the endpoint, and an `AccountKey` or a `SharedAccessSignature`.
   * `UseDevelopmentStorage=true` means Azurite on port 10000. The default is `AZURE_STORAGE_CONNECTION_STRING`.
   */
  readonly connectionString?: string
}

export const isTokenCredential = (value: unknown): value is AzureTokenCredential =>
  typeof (value as Partial<AzureTokenCredential> | null)?.getToken === 'function'

const isSasToken = (value: unknown): boolean => isToken(value) && /^\??([^?#]*&)?sig=[^?#]+$/.test(value as string)
const isBase64 = (value: unknown): boolean =>
  typeof value === 'string' && value.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(value)

export const checkAzureCredentials: OptionCheck = (name, value) => {
  const { token, sasToken, accountKey, expiration } = (isObject(value) ? value : {}) as Record<string, unknown>
  demand(
    [token, sasToken, accountKey].filter(Boolean).length === 1,
    name,
    'one of a token, a sasToken and an accountKey',
  )
  if (token) checkToken(`the token of ${name}`, token)
  demand(!sasToken || isSasToken(sasToken), `the SAS token of ${name}`, 'a query with a sig, and no URL before it')
  demand(!accountKey || isBase64(accountKey), `the account key of ${name}`, 'in base64')
  checkExpiration(name, expiration)
}

export const checkAccount: OptionCheck = (name, value) =>
  demand(typeof value === 'string' && parseAccount(value) !== undefined, name, "a storage account's name or host name")

const checkEach = optionsOf<AzureOptions>({
  credentials: (name, value) =>
    typeof value === 'function' || isTokenCredential(value) || checkAzureCredentials(name, value),
  anonymous: aBoolean,
  account: checkAccount,
  endpoint: checkEndpoint,
  connectionString: (name, value) => demand(typeof value === 'string', name, 'text'),
})

export const checkAzureOptions: OptionCheck = (name, value) => {
  checkEach(name, value)
  checkAnonymous(name, value as AzureOptions)
}
