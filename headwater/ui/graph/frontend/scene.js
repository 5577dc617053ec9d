// One vis-network canvas with a graph on it. An export makes a second, out of sight.

const LINK_ENDS = ["source", "target", "source_column", "target_column"];

function isLink(part, link) {
  return part?.kind === "link" && LINK_ENDS.every((end) => part[end] === link[end]);
}

class Scene {
  cards = new Map();
  picked = null;
  hovered = null;

  constructor(container, options) {
    this.container = container;
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    const contents = { nodes: this.nodes, edges: this.edges };
    this.network = new vis.Network(container, contents, { ...options, autoResize: false });
    this.network.on("beforeDrawing", (ctx) => this.ready && onScreen(ctx, this, paintBands));
    this.network.on("afterDrawing", (ctx) => this.ready && this.paintOverlay(ctx));
  }

  get ready() {
    return this.data && this.width > 0;
  }

  resize() {
    this.width = this.container.clientWidth;
    this.height = this.container.clientHeight;
    this.network.setSize(`${this.width}px`, `${this.height}px`);
  }

  // Returns whether the graph differs from the one before.
  show(data, theme) {
    const drawing = JSON.stringify([data.cards, data.links]);
    const changed = drawing !== this.drawing;
    Object.assign(this, { data, theme, drawing });
    if (changed) {
      this.cards = new Map(data.cards.map(({ card }) => [card.id, card]));
      this.anyLit = data.cards.some(({ card }) => isLit(card)) || data.links.some((l) => l.lit);
      this.looks = data.links.map((link) => this.look(link));
      this.edges.clear();
      this.nodes.clear();
      this.nodes.add([...data.points, ...data.cards.map((node) => this.painted(node))]);
      // What is added last is painted on top.
      const weight = ({ link }) => 2 * data.links[link].lit + data.links[link].behind;
      const edges = data.edges.map((edge, id) => ({ ...edge, id, ...this.looks[edge.link] }));
      this.edges.add(edges.sort((a, b) => weight(a) - weight(b)));
    }
    return changed;
  }

  painted({ card, ...node }) {
    const ctxRenderer = ({ ctx }) => ({
      drawNode: () => this.inSight(card) && paintCard(ctx, card, this),
      nodeDimensions: { width: card.width, height: card.height },
    });
    return { ...node, ctxRenderer };
  }

  inSight(card) {
    const from = this.network.canvasToDOM({ x: card.left - 20, y: card.top - 20 });
    const to = this.network.canvasToDOM({
      x: card.left + card.width + 20,
      y: card.top + card.height + 20,
    });
    return to.x > 0 && to.y > 0 && from.x < this.width && from.y < this.height;
  }

  look(link) {
    const { theme, picked, hovered } = this;
    const { colour, dashes } = theme.links[link.style];
    const chosen = link.lit || isLink(picked, link) || isLink(hovered, link);
    const near = !this.anyLit && [link.source, link.target].includes(picked?.node);
    const color = link.behind ? theme.warning : chosen || near ? theme.accent : colour;
    return {
      color: { color, inherit: false, opacity: this.anyLit && !chosen ? 0.25 : 1 },
      dashes: dashes.length > 0 && dashes,
      width: chosen ? 2.2 : near ? 1.7 : 1.3,
    };
  }

  // Repaints after a change of theme, selection or hover.
  restyle() {
    const looks = this.data.links.map((link) => this.look(link));
    const differs = looks.map((look, i) => JSON.stringify(look) !== JSON.stringify(this.looks[i]));
    this.looks = looks;
    this.edges.update(
      this.data.edges.flatMap(({ link }, id) => (differs[link] ? [{ id, ...looks[link] }] : [])),
    );
    this.network.redraw();
  }

  paintOverlay(ctx) {
    ctx.save();
    for (const link of this.data.links.filter(({ behind }) => behind)) {
      const [[x1, y1], [x2, y2]] = link.route.slice(-3);
      ctx.globalAlpha = this.anyLit && !link.lit ? DIMMED : 1;
      paintAlert(ctx, this.theme, (x1 + x2) / 2, (y1 + y2) / 2, this.theme.warning, 7);
    }
    ctx.restore();
    onScreen(ctx, this, paintHeaders);
    onScreen(ctx, this, paintLegend);
  }

  // What is at a point on the screen, in the form that Python is told of a click.
  partAt(pointer) {
    if (pointer.y < HEADER_HEIGHT || pointer.y > this.height - legend(this).height) return null;
    const point = this.network.DOMtoCanvas(pointer);
    for (const card of this.cards.values()) {
      const part = cardPartAt(card, point, this.data.sizes);
      if (part) return part;
    }
    const edge = this.data.edges[this.network.getEdgeAt(pointer)];
    if (!edge) return null;
    const link = this.data.links[edge.link];
    return { kind: "link", ...Object.fromEntries(LINK_ENDS.map((end) => [end, link[end]])) };
  }

  bounds() {
    let [top, bottom] = this.cards.size ? [Infinity, -Infinity] : [0, 0];
    const include = (y) => ([top, bottom] = [Math.min(top, y), Math.max(bottom, y)]);
    for (const card of this.cards.values()) [card.top, card.top + card.height].forEach(include);
    for (const point of this.data.points) include(point.y);
    const width = this.data.lanes.at(-1).right;
    return { left: 0, top: top - 20, width, height: bottom - top + 40 };
  }
}
