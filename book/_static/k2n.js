// What every page needs: links that land on their targets, and a mark on whatever is cut off.

// Pictures, formulas and plots take their room after the browser has jumped to a link's target.
// So the target is held in place until the reader moves.
function holdLinkTargets(article) {
  let held;

  function land(target) {
    target.scrollIntoView({ behavior: "instant" });
    held = { target, scrollY, height: article.offsetHeight };
  }

  function arrive() {
    const target = document.querySelector(":target") ?? document.getElementById(location.hash.slice(1));
    if (!target) return;
    for (const fold of article.querySelectorAll("details")) {
      if (fold.contains(target) || (target.matches(".claim") && target.contains(fold))) fold.open = true;
    }
    land(target);
  }

  new ResizeObserver(() => held && land(held.target)).observe(article);
  addEventListener("scroll", () => {
    if (held?.height === article.offsetHeight && held.scrollY !== scrollY) held = null;
  });
  for (const input of ["pointerdown", "wheel", "keydown"]) addEventListener(input, () => (held = null));
  addEventListener("hashchange", arrive);
  // After a reload, or on coming back, the browser restores the reader's own place.
  if (performance.getEntriesByType("navigation")[0].type === "navigate") arrive();
}

// Keep the classes of `frame` saying on which sides `scroller` has more than it shows.
function markCutEdges(scroller, frame) {
  if (!frame) {
    frame = Object.assign(document.createElement("div"), { className: "cut" });
    scroller.replaceWith(frame);
    frame.append(scroller);
  }
  function mark() {
    const hidden = scroller.clientWidth && scroller.scrollWidth - scroller.clientWidth;
    frame.classList.toggle("more-left", scroller.scrollLeft > 1);
    frame.classList.toggle("more-right", hidden - scroller.scrollLeft > 1);
  }
  scroller.addEventListener("scroll", mark);
  const sizes = new ResizeObserver(mark);
  for (const element of [scroller, ...scroller.querySelectorAll(":scope > :not(span)")]) sizes.observe(element);
}

// An inline formula runs with the text, unless it is wider than a line. Then it scrolls by itself.
function setWideFormulasApart(article) {
  const formulas = [...article.querySelectorAll("span.math:not(table *):has(mjx-math)")];
  for (const formula of formulas) markCutEdges(formula.querySelector("mjx-container"), formula);
  const lines = new ResizeObserver(() =>
    requestAnimationFrame(() => {
      const areWide = formulas.map((each) => each.querySelector("mjx-math").offsetWidth > lineOf(each).clientWidth);
      formulas.forEach((formula, k) => formula.classList.toggle("cut", areWide[k]));
    }),
  );
  const lineOf = (formula) => formula.closest("p, dt, h1, h2, h3, div");
  for (const formula of formulas) lines.observe(lineOf(formula));
}

document.addEventListener("DOMContentLoaded", async () => {
  const article = document.querySelector("article.bd-article");
  if (!article) return;
  const markAll = (selector) => article.querySelectorAll(selector).forEach((each) => markCutEdges(each));
  markAll("pre, .pst-scrollable-table-container, figure a.image-reference, .cell_output:not(:has(pre))");
  holdLinkTargets(article);
  await window.MathJax?.startup?.promise;
  markAll("div.math mjx-container");
  setWideFormulasApart(article);
});
