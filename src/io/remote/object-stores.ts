// Object stores take one range at a time, and answer a request for several with an error or the whole file.

const HEADER = /^x-(amz|goog|guploader|ms|oss|bz)-/
const HOST =
  /\.(amazonaws\.(com|com\.cn|eu)|googleapis\.com|core\.windows\.net|r2\.dev|(r2\.cloudflarestorage|digitaloceanspaces|backblazeb2|aliyuncs)\.com)$/
const SIGNED_QUERY = /[?&](x-amz-signature|x-goog-signature|awsaccesskeyid|googleaccessid)=/i

export const hasStoreHeaders = (headers: Headers): boolean => [...headers.keys()].some(name => HEADER.test(name))

/** A browser hides those headers, which leaves the address to go by. */
export const isStoreUrl = ({ hostname, search }: URL): boolean => HOST.test(hostname) || SIGNED_QUERY.test(search)
