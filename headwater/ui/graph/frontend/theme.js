// Colours, line styles and text, shared by all that is painted.

function readTheme(element) {
  const style = getComputedStyle(element);
  const value = (name) => style.getPropertyValue(`--st-${name}`).trim();
  const colour = (name) => value(`${name}-color`);
  const [page, panel, text] = ["background", "secondary-background", "text"].map(colour);
  const dark = brightness(page) < brightness(text);
  return {
    font: value("font"),
    page,
    text,
    card: dark ? mix(panel, text, 0.03) : page,
    bands: [mix(page, panel, dark ? 0.45 : 0.9), mix(page, panel, dark ? 0.1 : 0.35)],
    border: colour("border"),
    outline: mix(page, text, 0.24),
    muted: mix(page, text, 0.68),
    accent: colour("link"),
    warning: colour("orange"),
    danger: colour("red"),
    note: colour("blue"),
    lanes: {
      sources: colour("blue"),
      bronze: colour("orange"),
      silver: colour("gray"),
      gold: colour("yellow"),
      usages: colour("violet"),
    },
    // Each style has its own dashes, so that it can be told without its colour.
    links: {
      built: { colour: mix(page, text, 0.5), dashes: [] },
      declared: { colour: mix(page, text, 0.6), dashes: [7, 5] },
      used: { colour: colour("violet"), dashes: [1.5, 3.5] },
      column: { colour: colour("link"), dashes: [9, 3.5, 1, 3.5] },
    },
  };
}

const palette = document.createElement("canvas").getContext("2d");

function channels(colour) {
  palette.fillStyle = colour; // The canvas spells every opaque colour as #rrggbb.
  return [1, 3, 5].map((at) => parseInt(palette.fillStyle.slice(at, at + 2), 16));
}

function brightness(colour) {
  return channels(colour).reduce((sum, channel) => sum + channel);
}

function mix(from, to, share) {
  const [start, end] = [channels(from), channels(to)];
  return `rgb(${start.map((channel, i) => Math.round(channel + (end[i] - channel) * share))})`;
}

function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

function setText(ctx, theme, size, weight, colour, align = "left") {
  ctx.font = `${weight} ${size}px ${theme.font}`;
  ctx.fillStyle = colour;
  ctx.textAlign = align;
  ctx.textBaseline = "middle";
}

function paintBox(ctx, { left, top, width, height }, radius, fill, stroke, lineWidth = 1) {
  ctx.beginPath();
  ctx.roundRect(left, top, width, height, radius);
  if (fill) {
    ctx.fillStyle = fill;
    ctx.fill();
  }
  if (stroke) {
    ctx.strokeStyle = stroke;
    ctx.lineWidth = lineWidth;
    ctx.stroke();
  }
}

// How many letters from the start fit in a width.
function fitting(ctx, letters, width) {
  let count = 0;
  const fits = (length) => ctx.measureText(letters.slice(0, length).join("")).width <= width;
  while (count < letters.length && fits(count + 1)) count += 1;
  return count;
}

// Names often differ only at the end, so `keep` letters are kept there.
function shorten(ctx, text, width, keep = 0) {
  if (ctx.measureText(text).width <= width) return text;
  const letters = [...text];
  const ending = `…${letters.slice(letters.length - keep).join("")}`;
  const count = fitting(ctx, letters, width - ctx.measureText(ending).width);
  return letters.slice(0, count).join("") + ending;
}

function twoLines(ctx, text, width) {
  const letters = [...text];
  const most = Math.min(fitting(ctx, letters, width), letters.length - 1);
  const pause = letters.slice(0, most).findLastIndex((letter) => " _-./".includes(letter)) + 1;
  const cut = pause > 2 ? pause : most;
  return [letters.slice(0, cut).join(""), shorten(ctx, letters.slice(cut).join(""), width, 5)];
}
