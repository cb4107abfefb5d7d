"use strict";
// Whatever comes from the report goes in through `element` or `append`, as text, never as markup.

const GROUPS_AT_ONCE = 50;
const ROWS_AT_ONCE = 10;
const MOST_BARS = 26;

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const rowNoun = report.pairs ? "pair" : "duplicate";
let selectedBar = null;

// Text

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const searchable = (text) => text.normalize("NFKC").toLowerCase();

function readableSize(size) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  while (size >= 999.5 && units.length > 1) {
    size /= 1000;
    units.shift();
  }
  return `${size.toFixed(units[0] !== "B" && size < 99.95 ? 1 : 0)} ${units[0]}`;
}

function escaped(character) {
  const code = character.codePointAt(0);
  const isRawByte = code >= 0xdc80 && code <= 0xdcff; // of a name that is not UTF-8
  return isRawByte ? `\\x${(code - 0xdc00).toString(16)}` : `\\u{${code.toString(16)}}`;
}

// Invisible characters are spelled out: they can reverse a name, or be the whole difference.
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}]/gu;
const NEEDED_IN_PROSE = "\n\t\f\u200c\u200d";
const visibleName = (text) => text.replace(INVISIBLE, escaped);
const visibleProse = (text) =>
  text.replace(INVISIBLE, (each) => (NEEDED_IN_PROSE.includes(each) ? each : escaped(each)));

// Building blocks

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const nameOf = (item) => element("bdi", "name", visibleName(item.name));
const quiet = (text) => element("span", "quiet", text);
const sizeOf = (item) => (report.kind === "files" && item.size != null ? readableSize(item.size) : "");

// Only what is asked for is built, which keeps a page of many thousand groups quick.
function appendInSteps(parent, items, step, build, start = 0) {
  parent.append(...items.slice(start, start + step).map((item, at) => build(item, start + at)));
  const left = items.length - start - step;
  if (left <= 0) return;
  const more = element("button", "more", `Show more (${number(left)} left)`);
  more.onclick = () => {
    more.remove();
    appendInSteps(parent, items, step, build, start + step);
  };
  parent.append(more);
}

// Groups

function whyKept(group, row) {
  if (group.reference) return "The keeper is in the reference set.";
  if (report.settings.containment && !row.exact) return "The keeper contains it.";
  const rule = report.settings.keep;
  if (rule === "longest" && row.exact) return "The keeper comes first.";
  const reasons = {
    longest: "The keeper’s text is at least as long.",
    first: "The keeper comes first in the input.",
    newest: "The keeper was modified last.",
    oldest: "The keeper was modified first.",
  };
  return reasons[rule] ?? "";
}

function side([line, parts], changeTag) {
  const text = element("p", "");
  text.dir = "auto";
  parts.forEach((part, at) => {
    if (at % 2 === 0) text.append(visibleProse(part));
    else if (part) text.append(element(changeTag, "", visibleProse(part)));
  });
  return element("div", "side", quiet(`line ${number(line)}`), text);
}

function differences(group, row) {
  const remarks = row.exact ? ["The content is identical."] : (row.remarks ?? []);
  const passages = (row.passages ?? []).map(([left, right]) =>
    element("div", "passage", side(left, "del"), side(right, "ins")),
  );
  if (passages.length) passages.unshift(element("div", "passage quiet", nameOf(group), nameOf(row)));
  return [...passages, ...remarks.map((remark) => element("p", "quiet", visibleName(remark)))];
}

function rowView(group, row, open) {
  const score = row.exact ? "exact" : `${row.estimated ? "≈" : ""}${row.percent}%`;
  const heading = element("summary", "", element("span", "badge", score), nameOf(row));
  heading.append(quiet(sizeOf(row)), quiet(report.pairs ? "" : whyKept(group, row)));
  const view = element("details", "row", heading);
  const fill = () => view.children.length === 1 && view.append(...differences(group, row));
  heading.onclick = view.ontoggle = fill;
  if (open) fill();
  view.open = open;
  return view;
}

function groupView({ group, rows }) {
  const badge = element("span", "badge", report.pairs ? "pair" : "keep");
  const heading = element("h2", "", badge, nameOf(group), quiet(sizeOf(group)));
  if (group.count > group.rows.length) {
    heading.append(quiet(`${number(group.rows.length)} of ${counted(group.count, rowNoun)} listed`));
  }
  const view = element("section", "group", heading);
  const firstEdited = rows.findIndex((row) => row.passages?.length);
  appendInSteps(view, rows, ROWS_AT_ONCE, (row, at) => rowView(group, row, at === firstEdited));
  return view;
}

const RANKS = {
  report: () => 0,
  similarity: (rows) => Math.min(...rows.map((row) => row.percent + (row.exact ? 1 : 0))),
  size: (rows) => -rows.reduce((sum, row) => sum + (row.size ?? 0), 0),
};

function matchingGroups() {
  const wanted = searchable(byId("filter").value.trim());
  const isNamed = (item) => (item.key ??= searchable(visibleName(item.name))).includes(wanted);
  const isInBar = (row) =>
    !selectedBar || (row.percent >= selectedBar.low && row.percent <= selectedBar.high);
  const rank = RANKS[byId("order").value];
  return report.groups
    .map((group) => {
      const rows = group.rows.filter((row) => isInBar(row) && (isNamed(group) || isNamed(row)));
      return { group, rows, rank: rank(rows) };
    })
    .filter(({ rows }) => rows.length)
    .sort((one, other) => one.rank - other.rank);
}

function showGroups() {
  const matching = matchingGroups();
  const rows = matching.reduce((sum, each) => sum + each.rows.length, 0);
  const listed = report.groups.reduce((sum, group) => sum + group.rows.length, 0);
  let status = counted(rows, rowNoun);
  if (!report.pairs) status += ` in ${counted(matching.length, "group")}`;
  if (listed < report.rowCount) {
    status += `. The page lists ${number(listed)} of ${number(report.rowCount)}; the JSON report has all.`;
  }
  byId("status").textContent = report.rowCount ? status : "No near-duplicates were found.";
  byId("groups").replaceChildren();
  appendInSteps(byId("groups"), matching, GROUPS_AT_ONCE, groupView);
}

// The overview

function showSummary() {
  const { method, threshold, shingle, containment } = report.settings;
  const measure = containment ? "containment" : "similarity";
  byId("settings").textContent = [threshold && `${measure} of at least ${threshold}`, method, shingle]
    .filter(Boolean)
    .join(" · ");
  const figures = [
    [report.kind, number(report.documents)],
    !report.pairs && ["groups", number(report.groupCount)],
    [`${rowNoun}s`, number(report.rowCount)],
    ["exact copies", number(report.exactCount)],
    !report.pairs && report.kind === "files" && ["in duplicates", readableSize(report.size)],
    ["skipped", number(report.skippedCount)],
  ];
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
    column.style.height = bar.count ? `${Math.max(2, (64 * bar.count) / tallest)}%` : 0;
    const count = bar.count ? compact.format(bar.count) : "";
    const button = element("button", "", count, column, element("span", "tick", bar.low));
    const range = bar.low === bar.high ? bar.low : `${bar.low}–${bar.high}`;
    button.title = button.ariaLabel = `${range}%: ${counted(bar.count, rowNoun)}`;
    button.disabled = !bar.count;
    button.onclick = () => {
      selectedBar = selectedBar === bar ? null : bar;
      for (const other of byId("histogram").children) other.ariaPressed = false;
      button.ariaPressed = selectedBar === bar;
      showGroups();
    };
    byId("histogram").append(button);
  }
}

function showSkipped() {
  const [heading, list] = byId("skipped").children;
  const isCut = report.skipped.length < report.skippedCount;
  heading.append(`${number(report.skippedCount)} skipped`);
  if (isCut) heading.append(` (the first ${number(report.skipped.length)} are listed)`);
  for (const [name, reason] of report.skipped) {
    list.append(element("li", "", nameOf({ name }), " ", quiet(visibleName(reason))));
  }
  byId("skipped").hidden = !report.skippedCount;
}

showSummary();
byId("scores").hidden = !report.rowCount;
if (report.rowCount) showHistogram();
showSkipped();
showGroups();
byId("filter").oninput = byId("order").onchange = showGroups;
