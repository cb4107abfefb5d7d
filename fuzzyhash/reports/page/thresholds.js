// What a higher threshold would find: a count for each, and the least similar that would still go.

const LONGEST_EXAMPLE = 160;

function exampleView([groupNumber, place]) {
  const group = report.groups.find((each) => each.number === groupNumber);
  const row = group.rows.find((each) => each.place === place);
  const line = (member) => {
    const letters = [...(member.record?.text ?? "").replace(/\s+/g, " ")];
    const opening = letters.slice(0, LONGEST_EXAMPLE).join("") + (letters.length > LONGEST_EXAMPLE ? "…" : "");
    return element("p", "", nameOf(member), " ", element("bdi", "quiet", visibleName(opening)));
  };
  const score = row.verdict === "similar" ? `${row.estimated ? "≈" : ""}${row.percent}%` : row.verdict;
  return element("div", "example", quiet(score), element("div", "", line(group.keeper), line(row)));
}

function thresholdView({ threshold, duplicates, examples }, at, all) {
  const percent = (value) => Math.floor(value * 100 + 1e-9);
  const low = percent(threshold);
  const high = all[at + 1] ? Math.max(low, percent(all[at + 1].threshold) - 1) : 100;
  const show = () => {
    setFilters({ name: "", show: "", score: `${low}-${high}`, order: "similarity" });
    byId("controls").scrollIntoView();
  };
  const share = (duplicates / report.documents).toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });
  const count = `${at ? "about " : ""}${counted(duplicates, "duplicate")}`;
  const label = element("div", "", element("b", "", +threshold.toFixed(4)), ": ", element("span", "count", count));
  label.append(element("p", "quiet", `${share} of the ${report.kind}${at ? "" : "; this run"}`));
  if (examples.length) label.append(element("div", "actions", button(`List ${scoreRange({ low, high })}`, show)));
  return element("div", "threshold", label, element("div", "", ...examples.map(exampleView)));
}

function showThresholds() {
  byId("thresholds").hidden = report.thresholds.length < 2;
  byId("thresholds").append(...report.thresholds.map(thresholdView));
}
