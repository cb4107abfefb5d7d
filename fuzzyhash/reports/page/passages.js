// The page of `fuzzyhash passages`: each passage in its places, amid the text around it.

const PASSAGES_AT_ONCE = 50;

function excerptOf({ before, head, leftOut, tail, after }, unit) {
  const shown = (text) => visibleProse(text.replace(/\r\n?/g, "\n").replace(/\n\s*\n/g, "\n"));
  const marked = (text) => element("mark", "", shown(text));
  const skipped = counted(leftOut, unit === "bytes" ? "more byte" : "more character");
  const rest = leftOut ? [`\n[${skipped}]\n`, marked(tail)] : [];
  const view = element("p", `excerpt ${unit}`, shown(before), marked(head), ...rest, shown(after));
  view.dir = "auto";
  return element("div", "details", view);
}

function placeView(place, unit, isOpen) {
  const toggle = element("button", "toggle", nameOf(place), quiet(place.where));
  if (place.reference) toggle.append(element("span", "badge", "reference"));
  const excerpt = excerptOf(place, unit);
  const show = (open) => {
    toggle.ariaExpanded = open;
    excerpt.hidden = !open;
  };
  toggle.onclick = () => show(excerpt.hidden);
  show(isOpen);
  return element("div", "row", element("div", "heading", toggle), excerpt);
}

function passageView({ words, unit, count, whole, places }) {
  const title = element("h2", "", `${number(words)} ${unit} in ${number(count)} places`);
  if (whole) title.append(quiet("The documents are near-duplicates."));
  if (count > places.length) title.append(quiet(`${places.length} places are shown.`));
  // Two are open: the first, and the next that is no reference.
  const second = places.findIndex((place, at) => at && !place.reference);
  const rows = places.map((place, at) => placeView(place, unit, !at || at === second));
  return element("section", "group", element("div", "heading", title), ...rows);
}

function showPassages() {
  const plain = (text) => searchable(text).replace(/\s+/g, " ");
  const wanted = plain(byId("filter").value).trim();
  const textOf = (passage) =>
    (passage.text ??= plain(passage.places.map((at) => `${at.name} ${at.head} ${at.tail}`).join(" ")));
  const shown = report.passages.filter((passage) => !wanted || textOf(passage).includes(wanted));
  const rest = report.passages.length < report.count ? " --format json lists them all." : "";
  byId("status").textContent = `${number(shown.length)} of ${counted(report.count, "passage")}.${rest}`;
  byId("passages").replaceChildren();
  appendInSteps(byId("passages"), shown, PASSAGES_AT_ONCE, passageView);
}

const { min_words, min_bytes, loose } = report.settings;
byId("settings").textContent =
  `at least ${min_words} words or ${min_bytes} bytes${loose ? " · rewritten text too" : ""}`;
showFigures([
  [report.kind, number(report.documents)],
  ["passages", number(report.count)],
  [`${report.kind} with a passage`, number(report.holders)],
  report.references && ["references", number(report.references)],
  report.references && ["leaked", number(report.leaked)],
  report.too_short && ["too short to look for", number(report.too_short)],
  report.accepted && ["accepted earlier", number(report.accepted)],
]);
showAllNotes();
byId("controls").hidden = !report.count;
byId("filter").oninput = showPassages;
showPassages();
