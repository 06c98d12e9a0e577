import type { OptionCheck } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { checkCredentials, checkEndpoint, checkRegion, type S3Credentials } from './options.js'

/** An empty variable counts as unset. A browser has none. */
const variable = (name: string): string | undefined => globalThis.process?.env?.[name] || undefined

function firstOf(names: readonly string[], check: OptionCheck): string | undefined {
  const name = names.find(variable)
  if (name === undefined) return undefined
  check(name, variable(name))
  return variable(name)
}

export const regionFromEnvironment = (): string | undefined =>
  firstOf(['AWS_REGION', 'AWS_DEFAULT_REGION'], checkRegion)

export const endpointFromEnvironment = (): string | undefined =>
  firstOf(['AWS_ENDPOINT_URL_S3', 'AWS_ENDPOINT_URL'], checkEndpoint)

/** A value that is misspelt must not pass for false, where it asks for FIPS. */
export function switchFromEnvironment(name: string): boolean {
  const value = variable(name)?.toLowerCase() ?? 'false'
  if (value !== 'true' && value !== 'false') throw new InvalidArgumentError(`${name} must be true or false`)
  return value === 'true'
}

export function credentialsFromEnvironment(): S3Credentials | undefined {
  const accessKeyId = variable('AWS_ACCESS_KEY_ID') ?? ''
  const secretAccessKey = variable('AWS_SECRET_ACCESS_KEY') ?? ''
  if (!accessKeyId && !secretAccessKey) return undefined
  const credentials = { accessKeyId, secretAccessKey, sessionToken: variable('AWS_SESSION_TOKEN') }
  checkCredentials('AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY', credentials)
  return credentials
}
