export const NANOS_PER_SECOND = 1_000_000_000n
export const NANOS_PER_DAY = 86_400_000_000_000n
/** INT96 counts its days from the Julian period's start. */
export const UNIX_EPOCH_JULIAN_DAY = 2_440_588
