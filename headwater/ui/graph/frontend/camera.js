// Which part of the graph is in view, and the exported picture of all of it.

const READABLE_SCALE = 0.58;
const LARGEST_FITTED_SCALE = 1.1;
const EXPORT_SCALE = 1.25;
// Browsers refuse a larger canvas.
const LONGEST_EXPORT_SIDE = 8000;

function currentView({ network }) {
  return { position: network.getViewPosition(), scale: network.getScale() };
}

// Shows the whole graph or, where that would need less than `least`, the part around the focus.
function fit(scene, least = 0, most = LARGEST_FITTED_SCALE) {
  const bounds = scene.bounds();
  const footer = legend(scene).height;
  const room = { width: scene.width, height: scene.height - HEADER_HEIGHT - footer };
  const whole = Math.min(room.width / bounds.width, room.height / bounds.height);
  const scale = clamp(whole, least, most);
  const card = scene.cards.get(scene.data.focus) ?? scene.cards.values().next().value;
  const centre = (start, length, space, wanted) => {
    const half = space / scale / 2;
    if (length <= 2 * half) return start + length / 2;
    return clamp(wanted, start + half, start + length - half);
  };
  const x = centre(bounds.left, bounds.width, room.width, card ? card.left + card.width / 2 : 0);
  const y = centre(bounds.top, bounds.height, room.height, card ? card.top + card.head / 2 : 0);
  scene.network.moveTo({ position: { x, y: y + (footer - HEADER_HEIGHT) / 2 / scale }, scale });
}

function exportPicture(scene) {
  const bounds = scene.bounds();
  const longest = LONGEST_EXPORT_SIDE / devicePixelRatio;
  const scale = Math.min(EXPORT_SCALE, longest / Math.max(bounds.width, bounds.height));
  const holder = document.body.appendChild(document.createElement("div"));
  Object.assign(holder.style, {
    position: "fixed",
    visibility: "hidden",
    width: `${Math.max(800, bounds.width * scale)}px`,
    height: `${Math.max(240, bounds.height * scale + 80)}px`,
  });
  const copy = new Scene(holder, scene.data.options);
  copy.resize();
  copy.show(scene.data, scene.theme);
  fit(copy, 0, scale);
  copy.network.redraw();
  const name = scene.cards.get(scene.data.focus)?.name;
  Object.assign(document.createElement("a"), {
    href: holder.querySelector("canvas").toDataURL("image/png"),
    download: name ? `lineage-${name}.png` : "lineage.png",
  }).click();
  copy.network.destroy();
  holder.remove();
}
