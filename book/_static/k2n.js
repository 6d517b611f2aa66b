// Swap a figure's still for its interactive version as the reader nears it. Plotly is large, so it
// is one file for the whole site, fetched only then. Without JavaScript the still stays.
const k2nPlots = {};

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
    const [scroller, plot] = [document.createElement("div"), document.createElement("div")];
    scroller.className = "plot";
    scroller.setAttribute("role", "group");
    scroller.setAttribute("aria-label", still.alt);
    plot.style.height = `${layout.height ?? 450}px`;
    scroller.append(plot);
    figure.prepend(scroller);
    await Plotly.newPlot(plot, {
      data,
      frames,
      layout: { ...layout, width: undefined, autosize: true, paper_bgcolor: "white" },
      config: {
        responsive: true,
        displaylogo: false,
        typesetMath: false,
        showSendToCloud: false,
        modeBarButtonsToRemove: ["select2d", "lasso2d"],
      },
    });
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
