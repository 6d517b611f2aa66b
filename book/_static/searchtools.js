// Takes the place of Sphinx's script of this name. It ranks the sections that k2n/publish/search.py
// lists by Okapi BM25. The search page loads it twice, so it declares nothing but a function.
function searchSections(sections) {
  const WEIGHTS = { title: 4, chapter: 1, prose: 1, codeAndTables: 0.2 };
  const [SATURATION, LENGTH_PENALTY] = [1.5, 0.5]; // BM25's k1 and b
  const EXCERPT_LENGTH = 260;
  const MATHS = /(\\\(.*?\\\))/;

  // "J_2" and "J₂" are "j2", and "Kepler's" is "kepler".
  const words = (text) =>
    text.normalize("NFKD").toLowerCase().replace(/['’]s\b|[_{}\p{M}]/gu, "").match(/[\p{L}\p{N}]+/gu) ?? [];
  // Sphinx's stemmer would make one word of "relativity" and "relative". Only inflections go here.
  const stem = (word) => word.replace(/(?<=...)(?:ies|y|e?d|ing|e|(?:e|(?<!s))s)$/, "");
  const matches = (word, term) => stem(word) === stem(term) || (term.length > 3 && word.startsWith(term));
  const count = (text, term) => words(text).filter((word) => matches(word, term)).length;

  function ranked(terms) {
    const lengths = sections.map(({ prose }) => prose.join(" ").length);
    const meanLength = lengths.reduce((sum, length) => sum + length) / lengths.length;
    const scores = sections.map(() => 0);
    for (const term of terms) {
      const counts = sections.map((section) =>
        Object.entries(WEIGHTS).reduce((sum, [field, weight]) => sum + weight * count(`${section[field]}`, term), 0),
      );
      const rarity = Math.log(1 + sections.length / counts.filter(Boolean).length);
      counts.forEach((times, k) => {
        const half = SATURATION * (1 - LENGTH_PENALTY + (LENGTH_PENALTY * lengths[k]) / meanLength);
        scores[k] += times ? (rarity * times) / (times + half) : -Infinity;
        // A word in the heading counts however long the section is, and however common the word.
        if (count(sections[k].title, term)) scores[k] += rarity / 2;
      });
    }
    const found = [...scores.keys()].filter((k) => scores[k] > 0);
    return found.sort((j, k) => scores[k] - scores[j]).map((k) => sections[k]);
  }

  // Whole sentences, from the first that has the most of the terms, so that no formula is cut.
  function excerpt({ prose }, terms) {
    const sentences = prose.flatMap((paragraph) => paragraph.split(/(?<=[.?!])(?<!et al\.) (?=\p{Lu})/u));
    const hits = sentences.map((sentence) => terms.filter((term) => count(sentence, term)).length);
    const [first = "", ...rest] = sentences.slice(hits.indexOf(Math.max(...hits)));
    return first.length + rest[0]?.length < EXCERPT_LENGTH ? `${first} ${rest[0]}` : first;
  }

  function marked(text, terms) {
    const isTerm = (piece) => terms.some((term) => count(piece, term));
    return text.split(MATHS).flatMap((part, k) =>
      k % 2 ? part : part.split(/([\p{L}\p{N}_]+)/u).map((piece) => (isTerm(piece) ? element("mark", {}, piece) : piece)),
    );
  }

  function result(section, terms) {
    const link = element("a", { href: section.link }, section.title);
    const chapter = element("p", { className: "chapter" }, section.title === section.chapter ? "" : section.chapter);
    const context = element("p", { className: "context" }, ...marked(excerpt(section, terms), terms));
    return element("li", {}, link, chapter, context);
  }

  document.addEventListener("DOMContentLoaded", () => {
    const query = new URLSearchParams(location.search).get("q") ?? "";
    for (const input of document.querySelectorAll("input[name=q]")) input.value = query;
    if (!query.trim()) return;
    const telling = words(query).filter((word) => !stopwords.includes(word)); // from Sphinx's language_data.js
    const terms = telling.length ? telling : words(query);
    const found = ranked(terms);
    const summary = `${found.length || "No"} ${found.length > 1 ? "sections match" : "section matches"} “${query}”.`;
    const list = element("ul", { className: "search" }, ...found.map((section) => result(section, terms)));
    const results = document.getElementById("search-results");
    results.append(element("p", { className: "search-summary mathjax_ignore", role: "status" }, summary), list);
    if (MATHS.test(list.textContent)) loadScript("_static/mathjax/tex-chtml.js");
  });
}
