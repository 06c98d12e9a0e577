import { App } from './app.js'
import { droppedOn } from './data/dropped.js'

const app = new App()
document.body.append(app.element)

const holdsFiles = ({ dataTransfer }: DragEvent): boolean => dataTransfer?.types.includes('Files') ?? false

function markDragging(isDragging: boolean): void {
  document.body.classList.toggle('dragging', isDragging)
}

addEventListener('dragover', event => {
  if (holdsFiles(event)) event.preventDefault()
  markDragging(holdsFiles(event))
})
addEventListener('dragleave', ({ relatedTarget }) => relatedTarget || markDragging(false))
addEventListener('drop', event => {
  markDragging(false)
  if (!event.dataTransfer || !holdsFiles(event)) return
  event.preventDefault()
  app.picked(droppedOn(event.dataTransfer))
})
addEventListener('keydown', event => {
  if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return
  event.preventDefault()
  app.focusFilter()
})

/** A link names its source after `#`, which a browser sends to no server. */
function followAddress(): void {
  const [, url] = /^#url=(.+)/.exec(location.hash) ?? []
  if (url) app.url(url)
  else if (document.documentElement.hasAttribute('data-served')) app.served()
  else app.start()
}
addEventListener('hashchange', followAddress)
followAddress()
