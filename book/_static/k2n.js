// Swap a figure's still for its interactive version as the reader nears it. Plotly is large, so it
// is one file for the whole site, fetched only then. Without JavaScript the still stays.
const k2nPlots = {};
const NARROWEST_PLOT_PX = 560;

document.addEventListener("DOMContentLoaded", () => {
  const load = (src) =>
    new Promise((onload, onerror) => {
      document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
    });
  let plotly;

  async function enliven(figure) {
    plotly ??= load("plots/plotly.min.js");
    await Promise.all([plotly, load(`plots/${figure.id}.js`)]);
    const { data, layout, frames } = k2nPlots[figure.id];
    const still = figure.querySelector("img");
    const [frame, plot] = [document.createElement("div"), document.createElement("div")];
    frame.className = "plot";
    frame.setAttribute("role", "group");
    frame.setAttribute("aria-label", still.alt);
    frame.append(plot);
    figure.prepend(frame);

    // On a narrow screen the plot shrinks as a whole, so that its labels and menus do not collide.
    const height = layout.height ?? 450;
    function fit() {
      const width = Math.max(frame.clientWidth, NARROWEST_PLOT_PX);
      plot.style.cssText = `width: ${width}px; transform: scale(${frame.clientWidth / width})`;
      frame.style.height = `${(height * frame.clientWidth) / width}px`;
      return { width, height };
    }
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
    new ResizeObserver(() => requestAnimationFrame(() => Plotly.relayout(plot, fit()))).observe(figure);
    figure.classList.add("live");
  }

  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        watcher.unobserve(target);
        enliven(target);
      }
    },
    { rootMargin: "400px" },
  );
  document.querySelectorAll("figure.interactive").forEach((figure) => watcher.observe(figure));
});
