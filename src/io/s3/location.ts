import { InvalidArgumentError } from '../../base/errors.js'

export interface S3Location {
  readonly bucket: string
  /** A key, a prefix or a glob. Empty for the whole bucket. */
  readonly path: string
}

function textOf(url: URL): string {
  try {
    if (!/[?#]/.test(url.href)) return decodeURIComponent(url.href)
  } catch {
    // Reported below.
  }
  throw new InvalidArgumentError(
    'an s3: URL object cannot hold a bare ?, # or %; pass a string, which is taken as it is',
  )
}

/** A string is taken as it is, as the AWS command does. A `URL` has been percent-encoded, and is decoded. */
export function parseLocation(source: string | URL): S3Location {
  const [bucket, ...parts] = (typeof source === 'string' ? source : textOf(source)).slice('s3://'.length).split('/')
  // The source is not shown, since what stands in the bucket's place may be a login.
  if (!/^[a-z\d][\w.-]*$/i.test(bucket)) {
    throw new InvalidArgumentError(
      'an S3 source must be s3://bucket/key, with only letters, digits, dots, hyphens and underscores in the bucket',
    )
  }
  const path = parts.join('/')
  if (/\p{Surrogate}/u.test(path)) throw new InvalidArgumentError('an S3 key must be valid Unicode')
  return { bucket, path }
}
