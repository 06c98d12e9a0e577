/** The build for browsers takes `x.browser.ts` in place of each `x.ts` that has one. */
export const HAS_FILES: boolean = true
