// Which rows are shown, and in what order. The address holds the filters and the controls only
// mirror it, so that the two agree with the list after Back or a reload.

const LIKENESS = { similar: 0, same: 1, exact: 2 };
const KINDS_OF_ROW = [
  { value: "", label: `All ${rowNoun}s`, test: () => true },
  ...(isReviewable
    ? [
        { value: "open", label: "To review", test: awaitsReview },
        { value: "moving", label: "Will move", test: (each) => each.moves },
        { value: "approved", label: "Approved", test: (each) => each.isApproved },
        { value: "spared", label: "Spared", test: (each) => each.decision === "spared" },
      ]
    : []),
  { value: "similar", label: "Similar", test: (each) => each.verdict === "similar" },
  { value: "copies", label: "Exact and same", test: (each) => each.verdict !== "similar" },
  ...(report.kind === "records"
    ? [{ value: "fields", label: "Other fields differ", test: (each) => each.member.differing }]
    : []),
];

const percentOf = (standing) => standing.source?.percent ?? 100;
const likenessOf = (standing) => 1000 * LIKENESS[standing.verdict] + percentOf(standing);
const spaceOf = (standing) => -(standing.member.size ?? 0);
// The rank of a row, and how the ranks of its rows make that of a group.
const ORDERS = new Map([
  ["", [() => 0, Math.min]],
  ["similarity", [likenessOf, Math.min]],
  ["size", [spaceOf, (one, other) => one + other]],
]);

function currentFilters() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [, low, high] = /^(\d+)-(\d+)$/.exec(given.get("score")) ?? [];
  return {
    name: given.get("name") ?? "",
    show: KINDS_OF_ROW.find((each) => each.value === given.get("show")) ?? KINDS_OF_ROW[0],
    score: low && { low: Number(low), high: Number(high) },
    order: ORDERS.has(given.get("order")) ? given.get("order") : "",
  };
}

function setFilters(changes, { isTyping = false } = {}) {
  const given = new URLSearchParams(location.hash.slice(1));
  const continuesTyping = isTyping && given.has("name");
  for (const [key, value] of Object.entries(changes)) {
    if (value) given.set(key, value);
    else given.delete(key);
  }
  history[continuesTyping ? "replaceState" : "pushState"](null, "", `#${given}`);
  showList();
}

// As a list of { group, members }.
function matchingRows({ name, show, score, order }) {
  const wanted = searchable(name.trim());
  const isNamed = (member) => (member.key ??= searchable(visibleName(member.name))).includes(wanted);
  const hasScore = (each) => !score || (score.low <= percentOf(each) && percentOf(each) <= score.high);
  const [rank, combine] = ORDERS.get(order);
  const matching = report.groups.flatMap((group) => {
    const isKeeperNamed = isNamed(keeperOf(group));
    const standings = standingsOf(group)
      .filter((each) => show.test(each) && hasScore(each) && (isKeeperNamed || isNamed(each.member)))
      .sort((one, other) => rank(one) - rank(other));
    if (!standings.length) return [];
    const groupRank = standings.map(rank).reduce((one, other) => combine(one, other));
    return { group, members: standings.map((each) => each.member), groupRank };
  });
  return matching.sort((one, other) => one.groupRank - other.groupRank);
}

const scoreRange = ({ low, high }) => `${low === high ? low : `${low}–${high}`}%`;

function showFilters({ name, show, score, order }) {
  if (byId("filter").value !== name) byId("filter").value = name;
  byId("show").value = show.value;
  byId("order").value = order;
  for (const bar of byId("histogram").children) {
    bar.ariaPressed = Boolean(score) && bar.value === `${score.low}-${score.high}`;
  }
  const clear = (changes) => () => {
    setFilters(changes);
    (byId("active").firstChild ?? byId("show")).focus();
  };
  const chips = [
    ["name", name && `Name: ${name}`],
    ["show", show.value && show.label],
    ["score", score && `Score: ${scoreRange(score)}`],
  ]
    .filter(([, label]) => label)
    .map(([key, label]) => {
      const chip = button(`${label} ×`, clear({ [key]: "" }), "chip");
      return Object.assign(chip, { ariaLabel: `Clear the filter ${label}` });
    });
  if (chips.length > 1) chips.push(button("Clear filters", clear({ name: "", show: "", score: "" })));
  byId("active").replaceChildren(...chips);
}

function startFilters() {
  byId("show").append(...KINDS_OF_ROW.map(({ label, value }) => new Option(label, value)));
  byId("filter").oninput = (event) => setFilters({ name: event.target.value }, { isTyping: true });
  byId("show").onchange = (event) => setFilters({ show: event.target.value });
  byId("order").onchange = (event) => setFilters({ order: event.target.value });
  addEventListener("popstate", showList);
}
