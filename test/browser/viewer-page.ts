// Drives the viewer as a user would: by roles, labels and keys.

import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core'
import { afterAll, expect, onTestFinished } from 'vitest'
import { startViewer } from '../cli/view-server.js'

export const PATIENCE = { timeout: 30_000 }

export class Viewer {
  readonly page: Page

  constructor(page: Page) {
    this.page = page
  }

  grid(name = 'Rows'): Locator {
    return this.page.getByRole('grid', { name })
  }

  /** The texts of the rows in view, without the header. */
  rows(name?: string): Promise<string[][]> {
    return this.grid(name)
      .locator('[data-row]')
      .evaluateAll(rows => rows.map(row => Array.from(row.children, cell => cell.textContent ?? '')))
  }

  activeCell(): Promise<string | null> {
    return this.grid().locator('.cell.active').textContent()
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key)
  }

  filter(text: string): Promise<void> {
    return this.page.getByLabel('Filter', { exact: true }).fill(text)
  }

  tab(name: string): Promise<void> {
    return this.page.getByRole('tab', { name }).click()
  }

  async goToRow(row: string): Promise<void> {
    await this.page.getByLabel('Go to row').fill(row)
    await this.press('Enter')
  }

  /** Waits until the page shows the text. */
  async sees(text: string | RegExp): Promise<void> {
    await expect.poll(() => this.page.locator('body').innerText(), PATIENCE).toMatch(text)
  }

  /** Waits until the rows in view start with these. */
  async seesRows(rows: readonly (readonly unknown[])[], name?: string): Promise<void> {
    await expect.poll(async () => (await this.rows(name)).slice(0, rows.length), PATIENCE).toEqual(rows)
  }
}

export interface Visitor {
  visit(url: string, options?: BrowserContextOptions): Promise<Viewer>
  /** Through `marquet view`. */
  view(...args: string[]): Promise<Viewer>
}

/** An uncaught error in a page fails its test. */
export async function startBrowser(): Promise<Visitor> {
  const onPath = (process.env.PATH ?? '').split(delimiter).map(folder => join(folder, 'chromium'))
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
    args: ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  })
  afterAll(() => browser.close())

  async function visit(url: string, options?: BrowserContextOptions): Promise<Viewer> {
    const page = await browser.newPage(options)
    const errors: Error[] = []
    page.on('pageerror', error => errors.push(error))
    onTestFinished(async () => {
      await page.close()
      expect(errors).toEqual([])
    })
    await page.goto(url)
    return new Viewer(page)
  }
  return { visit, view: async (...args) => visit((await startViewer(args)).url) }
}
