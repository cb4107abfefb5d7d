// The top of the page: the settings, the totals, the histogram, and the scan's notes.

const MOST_BARS = 26;
const KEEP_RULES = new Map([
  ["longest", report.kind === "files" ? "the longest text or largest picture" : "the longest text"],
  ["first", "the first"],
  ["newest", "the newest"],
  ["oldest", "the oldest"],
]);

function showSettings() {
  const { method, threshold, shingle, containment, keep, prefer } = report.settings;
  const preferred = prefer?.length ? `${[prefer].flat().join(" or ")}, or else ` : "";
  const keeper = containment ? "the one that contains the others" : (KEEP_RULES.get(keep) ?? keep);
  const facts = [
    threshold && `${containment ? "containment" : "similarity"} of at least ${threshold}`,
    method,
    shingle,
    keeper && !report.pairs && `keeps ${preferred}${keeper}`,
  ];
  byId("settings").textContent = facts.filter(Boolean).join(" · ");
}

function showSummary() {
  const { exact = 0, same = 0, similar = 0 } = report.verdicts;
  showFigures([
    [report.kind, number(report.documents)],
    !report.pairs && ["groups", number(report.groupCount)],
    [`${rowNoun}s`, number(report.rowCount)],
    [same ? "exact or same" : "exact", number(exact + same)],
    ["similar", number(similar)],
    !report.pairs && report.kind === "files" && ["in duplicates", readableSize(report.size)],
    report.turnedDown && ["turned down as boilerplate", number(report.turnedDown)],
    report.accepted && ["accepted earlier", number(report.accepted)],
  ]);
}

function showFigures(figures) {
  for (const [label, value] of figures.filter(Boolean)) {
    byId("summary").append(element("div", "", element("dd", "", value), element("dt", "", label)));
  }
}

// Bars are laid from 100 down, so that 100% always has one to itself.
function bars() {
  const threshold = Math.floor((report.settings.threshold ?? 1) * 100 + 1e-9);
  const lowest = Math.max(0, Math.min(threshold, 90, report.histogram.findIndex(Boolean)));
  const width = [1, 2, 5].find((each) => (100 - lowest) / each < MOST_BARS);
  const made = [];
  for (let low = 100; low > lowest - width; low -= width) {
    const count = report.histogram.slice(low, low + width).reduce((sum, each) => sum + each, 0);
    made.unshift({ low, high: Math.min(100, low + width - 1), count });
  }
  return made;
}

function showHistogram() {
  const all = bars();
  const tallest = Math.max(...all.map((bar) => bar.count));
  const compact = new Intl.NumberFormat("en", { notation: "compact" });
  for (const bar of all) {
    const column = element("span", "bar");
    column.style.height = bar.count ? `${Math.max(2, (60 * bar.count) / tallest)}%` : 0;
    const count = bar.count ? compact.format(bar.count) : "";
    const view = element("button", "", count, column, element("span", "tick", bar.low));
    view.title = view.ariaLabel = `${scoreRange(bar)}: ${counted(bar.count, rowNoun)}`;
    view.value = `${bar.low}-${bar.high}`;
    view.disabled = !bar.count;
    view.onclick = () => setFilters({ score: view.ariaPressed === "true" ? "" : view.value });
    byId("histogram").append(view);
  }
}

function showNotes(view, { count, listed }, title) {
  const [heading, list] = view.children;
  heading.append(title, listed.length < count ? ` (the first ${number(listed.length)} are listed)` : "");
  for (const [name, reason] of listed) {
    list.append(element("li", "", nameOf({ name }), " ", quiet(visibleName(reason))));
  }
  view.hidden = !count;
}

function showOverview() {
  showSettings();
  showSummary();
  if (report.rowCount) showHistogram();
  showAllNotes();
}

function showAllNotes() {
  showNotes(byId("warnings"), report.warnings, counted(report.warnings.count, "warning"));
  showNotes(byId("skipped"), report.skipped, `${number(report.skipped.count)} skipped`);
  byId("warnings").open = report.warnings.count <= 3;
}
