// Swap a figure's still for its interactive version as the reader nears it. Plotly is large, so it
// is one file for the whole site, fetched only then. Without JavaScript the still stays.
const k2nPlots = {};
const CROWDED_PLOT_PX = 560;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function loadScript(src) {
  return new Promise((onload, onerror) => document.head.append(element("script", { src, onload, onerror })));
}

// The browser's own controls stand in for Plotly's, which a finger or a keyboard cannot work and
// which would scroll out of sight with a plot that is wider than the screen.
function controlsFor(plot, menus, sliders) {
  // An animation that is interrupted rejects its promise, with no reason.
  const run = ({ method, args }) => Plotly[method](plot, ...args).catch((error) => error && reportError(error));

  function slider({ steps, active = 0, currentvalue: { prefix = "" } = {} }) {
    const input = element("input", { type: "range", max: steps.length - 1, ariaLabel: prefix || "Time" });
    const output = element("output");
    function show(place) {
      input.value = place;
      input.ariaValueText = steps[place].label || null;
      output.value = steps[place].label ? prefix + steps[place].label : "";
    }
    input.oninput = () => {
      show(input.value);
      run(steps[input.value]);
    };
    plot.on("plotly_animatingframe", ({ name }) => {
      const place = steps.findIndex(({ args }) => args[0]?.[0] === name);
      if (place >= 0) show(place);
    });
    show(active);
    return element("label", {}, input, output);
  }

  function menu({ type, buttons, active = 0 }) {
    if (type === "buttons") {
      return buttons.map((each) => element("button", { onclick: () => run(each), ariaLabel: each.name }, each.label));
    }
    const options = buttons.map(({ label }, k) => element("option", { selected: k === active }, label));
    const select = element("select", { ariaLabel: "What to show" }, ...options);
    select.onchange = () => run(buttons[select.selectedIndex]);
    return select;
  }

  return element("div", { className: "controls" }, ...menus.flatMap(menu), ...sliders.map(slider));
}

async function enliven(figure, plotly) {
  await Promise.all([plotly, loadScript(`plots/${figure.id}.js`)]);
  const { data, frames, layout: { updatemenus = [], sliders = [], ...layout } } = k2nPlots[figure.id];
  const plot = element("div");
  const frame = element("div", { className: "plot", role: "group", ariaLabel: figure.querySelector("img").alt }, plot);
  const whole = element("div", { className: "interactive-figure" }, frame);
  figure.prepend(whole);

  // Panels side by side, or names along an axis, need more room than a phone has.
  const isCrowded = data.some(({ xaxis = "x", x }) => xaxis !== "x" || typeof x?.[0] === "string");
  const { height = 450, yaxis: { scaleanchor: isSquare } = {} } = layout;
  function fit() {
    const width = Math.max(frame.clientWidth, isCrowded ? CROWDED_PLOT_PX : 0);
    plot.style.width = `${width}px`;
    return { width, height: isSquare ? Math.min(height, 1.25 * width) : height };
  }
  // A figure may count on its slider to make the room for the labels of its axes.
  const defaults = ((layout.template ??= {}).layout ??= {});
  for (const axis of ["xaxis", "yaxis"]) defaults[axis] = { ...defaults[axis], automargin: true };
  const touch = matchMedia("(pointer: coarse)").matches; // where a drag should scroll the page
  await Plotly.newPlot(plot, {
    data,
    frames,
    layout: { ...layout, ...fit(), ...(touch && { dragmode: false }), paper_bgcolor: "white" },
    config: {
      displayModeBar: touch ? false : "hover",
      displaylogo: false,
      typesetMath: false,
      modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
    },
  });
  whole.append(controlsFor(plot, updatemenus, sliders));
  markCutEdges(frame);
  figure.classList.add("live");
  new ResizeObserver(() => requestAnimationFrame(() => Plotly.relayout(plot, fit()))).observe(figure);
}

document.addEventListener("DOMContentLoaded", () => {
  let plotly;
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        watcher.unobserve(target);
        enliven(target, (plotly ??= loadScript("plots/plotly.min.js")));
      }
    },
    { rootMargin: "400px" },
  );
  document.querySelectorAll("figure.interactive").forEach((figure) => watcher.observe(figure));
});
