// Pan and zoom. Until a person moves it, the camera keeps the whole graph in view, or as much as can be read.

const MARGIN = 24;
const READABLE = 0.5;
const LARGEST_FIT = 1.1;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Camera {
  #x = 0;
  #y = 0;
  #scale = 1;
  #isMoved = false;
  #pointers = new Map();
  #travelled = 0;
  #viewport = null;
  #resizes = new ResizeObserver(() => this.#settle());

  /** Call it after each draw. The viewport's first child is what moves. */
  attach(viewport) {
    if (viewport !== this.#viewport) {
      this.#viewport = viewport;
      this.#resizes.disconnect();
      this.#resizes.observe(viewport);
      this.#listen(viewport);
    }
    this.#settle();
  }

  fit() {
    this.#frame(0);
    this.#isMoved = true;
  }

  zoom(factor, x = this.#viewport.clientWidth / 2, y = this.#viewport.clientHeight / 2) {
    const ratio = Math.min(3, Math.max(0.01, this.#scale * factor)) / this.#scale;
    this.#scale *= ratio;
    this.#pan((x - this.#x) * (1 - ratio), (y - this.#y) * (1 - ratio));
  }

  /** Pans only if the element is out of sight. */
  reveal(element) {
    const [seen, box] = [this.#viewport.getBoundingClientRect(), element.getBoundingClientRect()];
    if (box.left >= seen.left && box.right <= seen.right && box.top >= seen.top && box.bottom <= seen.bottom) return;
    this.#pan((seen.left + seen.right - box.left - box.right) / 2, (seen.top + seen.bottom - box.top - box.bottom) / 2);
  }

  onKey({ key }) {
    if (key in ARROWS) this.#pan(ARROWS[key][0] * 80, ARROWS[key][1] * 80);
    else if (key === "+" || key === "=") this.zoom(1.25);
    else if (key === "-") this.zoom(0.8);
    else if (key === "0") this.fit();
  }

  #settle() {
    if (this.#isMoved) this.#apply();
    else this.#frame(READABLE);
  }

  #frame(leastScale) {
    const { clientWidth, clientHeight, firstChild: world } = this.#viewport;
    const [width, height] = [world.offsetWidth, world.offsetHeight];
    const fitting = Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height);
    this.#scale = Math.max(leastScale, Math.min(LARGEST_FIT, fitting));
    // What cannot all be seen is shown from its first task.
    const first = world.querySelector(".node");
    const start = (room, length, focus) =>
      length * this.#scale <= room
        ? (room - length * this.#scale) / 2
        : Math.max(room - MARGIN - length * this.#scale, Math.min(MARGIN, room / 2 - focus * this.#scale));
    this.#x = start(clientWidth, width, first.offsetLeft + first.offsetWidth / 2);
    this.#y = start(clientHeight, height, first.offsetTop + first.offsetHeight / 2);
    this.#apply();
  }

  #pan(dx, dy) {
    this.#x += dx;
    this.#y += dy;
    this.#isMoved = true;
    this.#apply();
  }

  #apply() {
    this.#viewport.firstChild.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
  }

  #listen(viewport) {
    const on = (type, listener, options) => viewport.addEventListener(type, listener, options);
    on("wheel", (event) => this.#onWheel(event), { passive: false });
    on("pointerdown", (event) => {
      this.#pointers.set(event.pointerId, event);
      this.#travelled = 0;
    });
    on("pointermove", (event) => this.#onMove(event));
    for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
      on(type, (event) => this.#pointers.delete(event.pointerId));
    }
    on("dragstart", (event) => event.preventDefault());
    on("focusin", ({ target }) => target.matches(":focus-visible") && this.reveal(target));
  }

  #onWheel(event) {
    event.preventDefault();
    const step = Math.max(-60, Math.min(60, event.deltaY)) * (event.ctrlKey ? 0.01 : 0.003); // ctrl is a pinch
    this.#zoomAt(Math.exp(-step), event);
  }

  #zoomAt(factor, { clientX, clientY }) {
    const { left, top } = this.#viewport.getBoundingClientRect();
    this.zoom(factor, clientX - left, clientY - top);
  }

  #onMove(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before || !event.buttons) return;
    const other = [...this.#pointers.values()].find((each) => each !== before);
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    this.#pointers.set(event.pointerId, event);
    if ((this.#travelled += apart(event, before)) < 5) return; // still a click
    this.#viewport.setPointerCapture(event.pointerId); // so that a drag does not end by opening a task
    if (other) this.#zoomAt(apart(event, other) / (apart(before, other) || 1), other);
    else this.#pan(event.clientX - before.clientX, event.clientY - before.clientY);
  }
}
