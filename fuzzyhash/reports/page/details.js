// What an open row shows. Each of `DETAILS` gives the elements of one section, and what the
// duplicate has of its own comes first, because that is what would be lost.

const DETAILS = [besidesText, aboutTheMatch, thumbnails, textDifferences, wholeRecords];

// `keeper` is the member that the row was compared with.
function detailsView(group, standing) {
  const keeper = standing.isUncompared ? group.keeper : keeperOf(group);
  return element("div", "details", ...DETAILS.flatMap((section) => section(group, standing, keeper)));
}

const remark = (...parts) => element("p", "quiet", ...parts);
const caution = (...parts) => element("p", "caution", ...parts);

function besidesText(group, { source, isReversed }) {
  const sentences = source?.differences ?? [];
  return sentences.map((each) => caution(visibleName(isReversed ? beforeTheChange(each) : each)));
}

function aboutTheMatch(group, { verdict, isUncompared }, keeper) {
  if (isUncompared) {
    const advice = ", and not with the keeper that you chose. To judge it, run dedupe again after apply.";
    return [caution("It was compared with ", nameOf(keeper), advice)];
  }
  if (group.indexed) return [remark("The score is an estimate. An index holds only digests, so there is no text to compare.")];
  const exact = { files: "The bytes are identical.", records: "The compared text is identical." };
  const sentences = {
    exact: exact[report.kind] ?? "The vectors are identical.",
    same: "The text is the same. Only its encoding, line ends or compression differ.",
    similar: report.kind === "vectors" && "A vector has no words to compare.",
  };
  return sentences[verdict] ? [remark(sentences[verdict])] : [];
}

// Pictures

const hasThumbnails = (group, ...members) => members.every((each) => group.thumbnails?.[each.content]);

function thumbnails(group, { member }, keeper) {
  if (!hasThumbnails(group, member, keeper)) return [];
  const figure = (each) => {
    const { size, jpeg } = group.thumbnails[each.content];
    const image = Object.assign(element("img"), { src: `data:image/jpeg;base64,${jpeg}`, alt: "" });
    const facts = [`${size.map(number).join(" × ")} pixels`, sizeOf(each)].filter(Boolean).join(", ");
    return element("figure", "side", image, element("figcaption", "", nameOf(each), " ", quiet(facts)));
  };
  return [element("div", "passage", figure(member), figure(keeper))];
}

// The diff

// A diff has the scan's keeper on its left. This has `own` for the row's side and `other`.
function diffOf(group, { source, isReversed }) {
  const diff = source && group.diffs?.[source.content];
  if (!diff) return null;
  const [own, other] = isReversed ? [0, 1] : [1, 0];
  const places = [diff.only_left ?? 0, diff.only_right ?? 0];
  const sides = (passages = []) => passages.map((each) => ({ own: each[own], other: each[other] }));
  const losesText = ({ own: [, parts] }) => parts.some((part, at) => at % 2 && part);
  return {
    passages: sides(diff.passages).sort((one, next) => losesText(next) - losesText(one)),
    spacing: sides(diff.spacing),
    ownPlaces: places[own],
    otherPlaces: places[other],
    remarks: diff.remarks ?? [],
    isPartial: diff.is_partial,
  };
}

function side([line, parts], changeTag, isSpacing) {
  const text = Object.assign(element("p"), { dir: "auto" });
  parts.forEach((part, at) => {
    const shown = visibleProse(isSpacing && at % 2 ? part.replaceAll("↵", "↵\n") : part);
    if (at % 2 === 0) text.append(shown);
    else if (part) text.append(element(changeTag, "", shown));
  });
  return element("div", "side", quiet(`line ${number(line)}`), text);
}

function passageView({ own, other }, isSpacing) {
  const sides = [side(own, "del", isSpacing), side(other, "ins", isSpacing)];
  return element("div", isSpacing ? "passage spacing" : "passage", ...sides);
}

function legend(member, keeper) {
  const [own, other] = report.pairs ? ["Marked", "Marked"] : ["Would be lost", "Kept"];
  const key = (tag, label, named) => element("p", "", element(tag, "", label), ": only in ", nameOf(named));
  return element("div", "legend quiet", key("del", own, member), key("ins", other, keeper));
}

function howToSeeTheRest(member, keeper) {
  if (report.kind !== "files") {
    return remark("To see the rest, save each text as a file and run fuzzyhash compare --diff.");
  }
  const quoted = (name) => (/^[\w./-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`);
  const command = `fuzzyhash compare --diff -- ${quoted(keeper.name)} ${quoted(member.name)}`;
  const place = nameOf({ name: report.base });
  return remark("To see more, run this in ", place, ": ", element("code", "", visibleName(command)));
}

function textDifferences(group, standing, keeper) {
  const diff = diffOf(group, standing);
  if (!diff || hasThumbnails(group, standing.member, keeper)) return [];
  const { passages, spacing, remarks, isPartial } = diff;
  const isEqual = remarks.includes(report.sameText) && report.kind === "files";
  return [
    (passages.length || spacing.length) && legend(standing.member, keeper),
    ...passages.map((passage) => passageView(passage, false)),
    spacing.length && remark(`Spacing: ${report.spacingLegend}`),
    ...spacing.map((passage) => passageView(passage, true)),
    ...remarks.map((each) => remark(visibleName(each))),
    isEqual && remark("The files differ in something else, such as encoding, formatting, compression or pictures."),
    isPartial && howToSeeTheRest(standing.member, keeper),
  ].filter(Boolean);
}

// Records

function wholeRecords(group, { member }, keeper) {
  if (report.kind !== "records") return [];
  if (!member.record) return [remark(visibleName(group.remark ?? "The page is too full for the record."))];
  const [own, kept] = [member, keeper].map((each) => new Map(each.record.fields));
  const labels = report.pairs ? ["second", "first"] : ["duplicate", "keeper"];
  const cell = (value, tag) => {
    const text = value ? visibleProse(value) : quiet(value === "" ? "empty" : "no such field");
    return Object.assign(element("td", "", tag ? element(tag, "", text) : text), { dir: "auto" });
  };
  const line = (name, ...cells) => {
    if (cells.length === 1) cells[0].colSpan = 2;
    else cells.forEach((each, at) => (each.dataset.side = labels[at]));
    return element("tr", "", element("th", "", visibleName(name)), ...cells);
  };
  const texts = [member, keeper].map((each) => each.record.text).filter((text) => text !== undefined);
  const heading = ["field", nameOf(member), group.indexed ? "" : nameOf(keeper)].map((each) => element("th", "", each));
  const lines = [
    ...[...own].map(([name, value]) =>
      group.indexed ? line(name, cell(value)) : line(name, cell(value, "del"), cell(kept.get(name), "ins")),
    ),
    line("compared text", ...texts.map((text) => cell(text))),
    ...[...kept].filter(([name]) => !own.has(name)).map(([name, value]) => line(name, cell(value))),
  ];
  const head = element("thead", "", element("tr", "", ...heading));
  return [element("table", "", head, element("tbody", "", ...lines))];
}
