// Follows a pointer from its press. The element captures it, since the cell that was pressed may be drawn anew.

/** A press that moves no further than this is a click. */
const CLICK_PIXELS = 4

/** A finger that scrolls ends in `pointercancel`, and so does nothing. The signal ends with the press, either way. */
export function onRelease(element: HTMLElement, { pointerId }: PointerEvent, action: () => void): AbortSignal {
  const over = new AbortController()
  const { signal } = over
  element.setPointerCapture(pointerId)
  element.addEventListener('pointerup', action, { signal })
  element.addEventListener('lostpointercapture', () => over.abort(), { signal })
  return signal
}

/** Once the pointer has moved, `onDrag` hears where it is in every frame, even while it rests, and as it is released. */
export function followDrag(
  element: HTMLElement,
  start: PointerEvent,
  onClick: () => void,
  onDrag: (pointer: PointerEvent) => void,
): void {
  let latest: PointerEvent | undefined
  const signal = onRelease(element, start, () => (latest ? onDrag(latest) : onClick()))
  function onMove(event: PointerEvent): void {
    if (latest || Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > CLICK_PIXELS)
      latest = event
  }
  function onFrame(): void {
    if (signal.aborted) return
    if (latest) onDrag(latest)
    requestAnimationFrame(onFrame)
  }
  element.addEventListener('pointermove', onMove, { signal })
  onFrame()
}
