// What stays put while the graph moves: the lanes' bands and headers, and the legend.
// All of it is painted on the canvas, in screen pixels, so that an exported picture has it too.

const HEADER_HEIGHT = 34;
const LEGEND_ROW_HEIGHT = 20;
const TOOLS_WIDTH = 130;

function onScreen(ctx, scene, paint) {
  const ratio = ctx.canvas.width / scene.width;
  ctx.save();
  ctx.setTransform(ratio, 0, 0, ratio, 0, 0);
  paint(ctx, scene);
  ctx.restore();
}

// The outer lanes reach to the edges of the screen.
function laneSpans({ data, network, width }) {
  const screen = (x) => network.canvasToDOM({ x, y: 0 }).x;
  return data.lanes.map(({ name, left, right }, index) => ({
    name,
    left: index === 0 ? 0 : clamp(screen(left), 0, width),
    right: index === data.lanes.length - 1 ? width : clamp(screen(right), 0, width),
  }));
}

function paintBands(ctx, scene) {
  laneSpans(scene).forEach(({ left, right }, index) => {
    ctx.fillStyle = scene.theme.bands[index % 2];
    ctx.fillRect(left, 0, right - left, scene.height);
    ctx.fillStyle = scene.theme.border;
    if (left > 0) ctx.fillRect(Math.round(left), 0, 0.5, scene.height);
  });
  if (!scene.cards.size) {
    setText(ctx, scene.theme, 15, 400, scene.theme.muted, "center");
    ctx.fillText("Nothing to draw yet", scene.width / 2, scene.height / 2);
  }
}

// A lane that is out of sight keeps a narrow header at the edge where it left.
function paintHeaders(ctx, scene) {
  const { theme, width } = scene;
  const spans = laneSpans(scene);
  const narrowest = Math.min(58, width / spans.length);
  ctx.fillStyle = theme.page;
  ctx.fillRect(0, 0, width, HEADER_HEIGHT);
  let left = 0;
  spans.forEach((span, index) => {
    const after = spans.length - 1 - index;
    const right = clamp(span.right, left + narrowest, width - after * narrowest);
    const visible = span.right > span.left;
    const title = span.name[0].toUpperCase() + span.name.slice(1);
    const label = visible ? title : span.left === 0 ? `‹ ${title}` : `${title} ›`;
    setText(ctx, theme, 13.5, visible ? 600 : 400, visible ? theme.text : theme.muted, "center");
    ctx.fillText(label, (left + right) / 2, HEADER_HEIGHT / 2);
    ctx.fillStyle = visible ? theme.lanes[span.name] : theme.border;
    ctx.fillRect(left + 1, HEADER_HEIGHT - 2, right - left - 2, 2);
    left = right;
  });
}

// The legend's entries, flowing onto as many rows as the width needs.
function legend({ data, theme, width }) {
  setText(palette, theme, 12.5, 400, theme.muted);
  let [x, row] = [14, 0];
  const entries = Object.entries({ ...data.legend, behind: "Behind" }).map(([style, label]) => {
    const length = 52 + palette.measureText(label).width;
    if (x > 14 && x + length > width - TOOLS_WIDTH) [x, row] = [14, row + 1];
    x += length;
    return { style, label, x: x - length, row };
  });
  return { entries, height: 16 + (row + 1) * LEGEND_ROW_HEIGHT };
}

function paintLegend(ctx, scene) {
  const { theme, width } = scene;
  const { entries, height } = legend(scene);
  const top = scene.height - height;
  paintBox(ctx, { left: -1, top, width: width + 2, height: height + 1 }, 0, theme.page, theme.border);
  for (const { style, label, x, row } of entries) {
    const y = top + 8 + (row + 0.5) * LEGEND_ROW_HEIGHT;
    const { colour, dashes } = theme.links[style] ?? { colour: theme.warning, dashes: [] };
    Object.assign(ctx, { strokeStyle: colour, lineWidth: 1.5, lineCap: "round" });
    ctx.setLineDash(dashes);
    ctx.stroke(new Path2D(`M${x} ${y}h27`));
    if (style === "behind") paintAlert(ctx, theme, x + 13.5, y, colour);
    setText(ctx, theme, 12.5, 400, theme.muted);
    ctx.fillText(label, x + 34, y);
  }
}
