// Joins the scene to the pointer, the buttons and Streamlit.

const ZOOM_STEP = 1.25;

class Widget {
  // Until the user moves the view, it is fitted again whenever the graph or its room changes.
  moved = false;

  constructor(root, options) {
    this.root = root;
    this.canvas = root.querySelector(".canvas");
    this.tip = root.querySelector(".tip");
    this.scene = new Scene(this.canvas, options);
    this.listen();
  }

  listen() {
    const { root, canvas, scene } = this;
    scene.network.on("click", ({ pointer }) => this.click(scene.partAt(pointer.DOM)));
    scene.network.on("dragEnd", () => this.keepView());
    scene.network.on("zoom", () => this.keepView());
    canvas.onpointermove = ({ offsetX: x, offsetY: y, buttons }) =>
      this.hover(buttons ? null : scene.partAt({ x, y }), x, y);
    canvas.onpointerleave = () => this.hover(null);
    canvas.addEventListener("wheel", (event) => this.wheel(event), { capture: true, passive: true });

    const actions = {
      in: () => this.zoom(ZOOM_STEP),
      out: () => this.zoom(1 / ZOOM_STEP),
      fit: () => {
        fit(scene);
        this.keepView();
      },
      export: () => exportPicture(scene),
    };
    for (const button of root.querySelectorAll("button")) button.onclick = actions[button.name];

    this.observer = new ResizeObserver(() => this.resize());
    this.observer.observe(canvas);
    document.fonts.ready.then(() => root.isConnected && scene.network.redraw());
  }

  update({ data, setStateValue }) {
    const { scene } = this;
    const before = { data: scene.data, cards: scene.cards };
    const refocused = before.data?.focus !== data.focus;
    this.send = setStateValue;
    this.root.style.height = `${data.height}px`;
    this.canvas.ariaLabel = `Lineage graph: ${data.cards.length} items, ${data.links.length} links`;
    const reselected = JSON.stringify(data.selected) !== JSON.stringify(before.data?.selected);
    if (refocused || reselected) scene.picked = data.selected;
    if (!before.data) scene.resize();

    const changed = scene.show(data, readTheme(this.root));
    if (refocused) this.restoreView();
    else if (changed && this.moved) this.holdStill(before.cards);
    else if (changed) fit(scene, READABLE_SCALE);
    scene.restyle();
  }

  resize() {
    const { scene, canvas } = this;
    if (!canvas.clientWidth) return;
    const view = currentView(scene);
    scene.resize();
    if (this.moved) scene.network.moveTo(view);
    else fit(scene, READABLE_SCALE);
    scene.network.redraw();
  }

  get storageKey() {
    return `headwater-graph:${location.pathname}:${this.scene.data.key}`;
  }

  keepView() {
    this.moved = true;
    const view = { focus: this.scene.data.focus, ...currentView(this.scene) };
    sessionStorage.setItem(this.storageKey, JSON.stringify(view));
  }

  // Streamlit makes the component anew when it moves on the page, so the view is kept outside it.
  restoreView() {
    const { focus, position, scale } = JSON.parse(sessionStorage.getItem(this.storageKey)) ?? {};
    const { scene } = this;
    this.moved = focus === scene.data.focus && contains(grown(scene.bounds(), 400), position);
    if (this.moved) return scene.network.moveTo({ position, scale });
    sessionStorage.removeItem(this.storageKey);
    fit(scene, READABLE_SCALE);
  }

  // When cards come and go, the one that was clicked stays where it is on the screen.
  holdStill(before) {
    const { cards, network, data } = this.scene;
    const id = [this.anchor, data.focus, ...cards.keys()].find((i) => before.has(i) && cards.has(i));
    if (id === undefined) return fit(this.scene, READABLE_SCALE);
    const { position, scale } = currentView(this.scene);
    position.x += cards.get(id).left - before.get(id).left;
    position.y += cards.get(id).top - before.get(id).top;
    network.moveTo({ position, scale });
    this.keepView();
  }

  zoom(factor) {
    const { network } = this.scene;
    network.moveTo({ scale: Math.min(4, network.getScale() * factor) });
    this.keepView();
  }

  // The wheel scrolls the page, as it does everywhere else. A pinch arrives as Ctrl and the wheel.
  wheel(event) {
    if (event.ctrlKey || event.metaKey) return;
    event.stopPropagation();
    this.root.querySelector(".hint").animate({ opacity: [1, 1, 1, 0] }, 1600);
  }

  click(part) {
    if (!part) return;
    const { scene } = this;
    const fold = [part.node, part.source, part.target].find((id) => scene.cards.get(id)?.fold);
    this.anchor = fold ?? part.node;
    this.hover(null);
    if (fold) {
      const { focus, opened } = scene.data;
      this.keepView();
      this.send("folds", { focus, opened: { ...opened, [fold]: (opened[fold] ?? 0) + 1 } });
      return;
    }
    if (part.kind !== "expand") scene.picked = part;
    scene.restyle();
    // The time makes a second click on the same thing count as one.
    this.send("click", { what: part, at: Date.now() });
  }

  hover(part, x, y) {
    const { scene, tip } = this;
    this.canvas.style.cursor = part ? "pointer" : "grab";
    if (JSON.stringify(part) !== JSON.stringify(scene.hovered)) {
      scene.hovered = part;
      scene.restyle();
    }
    tip.hidden = !part;
    if (!part) return;
    const [title, ...lines] = describe(part, scene);
    tip.firstChild.textContent = title;
    tip.lastChild.textContent = lines.filter(Boolean).join("\n");
    const below = y + 18 + tip.offsetHeight < scene.height;
    tip.style.left = `${clamp(x + 12, 4, scene.width - tip.offsetWidth - 4)}px`;
    tip.style.top = `${below ? y + 18 : Math.max(4, y - 12 - tip.offsetHeight)}px`;
  }

  destroy() {
    this.observer.disconnect();
    this.scene.network.destroy();
    delete this.root.widget;
  }
}

// A tooltip's title and lines.
function describe(part, { cards, data }) {
  const name = (id, column) => [cards.get(id).name, column].filter(Boolean).join(".");
  if (part.kind === "link") {
    const link = data.links.find((candidate) => isLink(part, candidate));
    return [
      `${name(link.source, link.source_column)} → ${name(link.target, link.target_column)}`,
      data.legend[link.style] + (link.behind ? ", behind" : ""),
      link.explanation,
    ];
  }
  const card = cards.get(part.node);
  if (part.kind === "column") return [name(card.id, part.column)];
  if (part.kind === "expand") {
    return [`Show ${card[`more_${part.direction}`].toLocaleString("en")} more ${part.direction}`];
  }
  return [card.name, card.caption, ...card.states];
}

// Streamlit calls this again whenever the data or the theme changes.
export default function (component) {
  const root = component.parentElement.querySelector(".graph");
  root.widget ??= new Widget(root, component.data.options);
  root.widget.update(component);
  return () => root.widget?.destroy();
}
