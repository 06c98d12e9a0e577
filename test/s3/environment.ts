import { afterEach, beforeEach, vi } from 'vitest'

/** Keeps the developer's own AWS set-up, and any metadata service, out of the calling file's tests. */
export function isolateFromAws(): void {
  beforeEach(() => {
    for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) vi.stubEnv(name, undefined)
    vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true')
    vi.stubEnv('AWS_CONFIG_FILE', 'absent')
    vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', 'absent')
  })
  afterEach(() => void vi.unstubAllEnvs())
}

export function setVariables(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value)
}
