// How the Hugging Face Hub is reached: the `hf` option, the `HF_*` variables, and the token of `hf auth login`.

import { aBoolean, type OptionCheck, optionsOf } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { HAS_FILES } from '../../base/platform.js'
import { checkEndpoint, checkToken } from '../bucket/checks.js'
import { variable } from '../bucket/settings.js'

/** How to reach datasets on the Hugging Face Hub. */
export interface HfOptions {
  /**
   * An access token, for private and gated datasets and for a higher rate limit. It goes only to the endpoint, and
   * never to the CDN.
   *
   * The default is `HF_TOKEN`, or else the token that `hf auth login` has saved in `HF_TOKEN_PATH`, which is usually
   * `token` in `HF_HOME` (`~/.cache/huggingface`). That file is not read if the `endpoint` option is given, or with
   * `HF_HUB_DISABLE_IMPLICIT_TOKEN=1`.
   */
  readonly token?: string
  /** Sends no token, even if one is set or saved. The Hub refuses an expired token even for a public dataset. */
  readonly anonymous?: boolean
  /** The URL of a mirror or a private Hub. The default is `HF_ENDPOINT`, or else `https://huggingface.co`. */
  readonly endpoint?: string
}

const checkOptions = optionsOf<HfOptions>({ token: checkToken, anonymous: aBoolean, endpoint: checkEndpoint })

/** What `hf auth login` has saved. A file that cannot be read leaves public datasets open. */
function savedToken(): string | undefined {
  if (!HAS_FILES || /^(1|on|yes|true)$/i.test(variable('HF_HUB_DISABLE_IMPLICIT_TOKEN') ?? '')) return undefined
  try {
    const cache = variable('XDG_CACHE_HOME') ?? `${process.getBuiltinModule('node:os').homedir()}/.cache`
    const path = variable('HF_TOKEN_PATH') ?? `${variable('HF_HOME') ?? `${cache}/huggingface`}/token`
    return process.getBuiltinModule('node:fs').readFileSync(path, 'utf8')
  } catch {
    return undefined
  }
}

/** A token that was read from a file often ends in a line break. */
function checked(name: string, check: OptionCheck, text = variable(name)): string | undefined {
  const value = text?.trim() || undefined
  if (value !== undefined) check(name, value)
  return value
}

/** Checks the options, and fills in what they leave out. */
export function withVariables(options: HfOptions): HfOptions {
  checkOptions('hf', options)
  const { token, anonymous, endpoint } = options
  if (anonymous && token) throw new InvalidArgumentError('hf takes anonymous or token, not both')
  // The saved token was given for the Hub that the environment names.
  const saved = (): string | undefined =>
    endpoint ? undefined : checked('the token that hf auth login saved', checkToken, savedToken() ?? '')
  return {
    token: anonymous ? undefined : (token ?? checked('HF_TOKEN', checkToken) ?? saved()),
    endpoint: endpoint ?? checked('HF_ENDPOINT', checkEndpoint),
  }
}
