// Starts the Firefox on the PATH, through WebDriver BiDi. It can reach nothing but loopback.

import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { delimiter, join } from 'node:path'
import { type Browser, launch } from 'puppeteer-core'
import { afterAll } from 'vitest'

/** Puppeteer turns off updates, Safe Browsing and studies. These are the other services. */
const SERVICES = [
  'app.normandy.enabled',
  'app.shield.optoutstudies.enabled',
  'browser.aboutwelcome.enabled',
  'browser.discovery.enabled',
  'browser.ml.enable',
  'browser.newtab.preload',
  'browser.region.update.enabled',
  'browser.topsites.contile.enabled',
  'browser.translations.enable',
  'browser.urlbar.quicksuggest.enabled',
  'datareporting.usage.uploadEnabled',
  'dom.push.connection.enabled',
  'extensions.blocklist.enabled',
  'extensions.systemAddon.update.enabled',
  'identity.fxaccounts.enabled',
  'media.peerconnection.enabled',
  'messaging-system.rsexperimentloader.enabled',
  'network.captive-portal-service.enabled',
  'network.connectivity-service.enabled',
  'network.http.http3.enable',
  'network.prefetch-next',
  'security.remote_settings.crlite_filters.enabled',
  'security.remote_settings.intermediates.enabled',
  'toolkit.telemetry.enabled',
  'toolkit.telemetry.unified',
]

export async function launchFirefox(downloads: string): Promise<Browser> {
  // Loopback never goes through a proxy, and all else goes to one that hangs up.
  const proxy = createServer(socket => socket.destroy())
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  afterAll(() => void proxy.close())
  const { port } = proxy.address() as AddressInfo
  const onPath = (process.env.PATH ?? '').split(delimiter).map(folder => join(folder, 'firefox-esr'))
  const browser = await launch({
    browser: 'firefox',
    defaultViewport: { width: 1280, height: 720 },
    executablePath: process.env.FIREFOX ?? onPath.find(existsSync),
    // Without this, a release of Firefox ignores the address of its remote settings.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' },
    extraPrefsFirefox: {
      ...Object.fromEntries(SERVICES.map(name => [name, false])),
      'services.settings.server': 'data:,#remote-settings-dummy/v1',
      'browser.region.network.url': '',
      'telemetry.fog.test.localhost_port': -1,
      'security.OCSP.enabled': 0,
      'network.dns.disabled': true,
      'network.trr.mode': 5,
      'network.proxy.type': 1,
      'network.proxy.http': '127.0.0.1',
      'network.proxy.http_port': port,
      'network.proxy.ssl': '127.0.0.1',
      'network.proxy.ssl_port': port,
      'network.proxy.allow_bypass': false,
      'network.proxy.failover_direct': false,
      // Puppeteer relaxes this, which would hide what a page from disk cannot do.
      'security.fileuri.strict_origin_policy': true,
      'browser.download.folderList': 2,
      'browser.download.dir': downloads,
      'browser.download.alwaysOpenPanel': false,
    },
  })
  afterAll(() => browser.close())
  return browser
}
