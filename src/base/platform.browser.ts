export const HAS_FILES: boolean = false
