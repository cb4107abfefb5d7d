// The review: what a person has decided, and what `apply` will do about it. It draws nothing.
//
// A group's members are the scan's keeper, whose `place` is -1, and its rows. Members with equal
// `content` are exact copies. `withFates` has the rules of reports/review.py.

const isReviewable = report.kind === "files" && !report.pairs && Boolean(report.packed);
const STORAGE_KEY = `fuzzyhash-review-${report.key}`;

// By the number of a group: { keeper: a place, decisions: { place: "approved" or "spared" } }.
let review = {};
let isStored = true;
const earlierReviews = [];

const keeperPlace = (group) => review[group.number]?.keeper ?? -1;
const membersOf = (group) => [group.keeper, ...group.rows];
const keeperOf = (group) => membersOf(group).find((each) => each.place === keeperPlace(group));
// A part cannot stand in for its whole, and a reference never moves.
const mayChangeKeeper = (group) => isReviewable && !group.reference && !report.settings.containment;

// How a member stands to the keeper. The scan measured each against its own keeper only, so after
// a change of keeper, `source` is the member whose measures hold for this one.
function measured(member, keeper) {
  if (member.content === keeper.content) return { verdict: "exact" };
  const [own, keepers] = [member, keeper].map((each) => each.verdict ?? "exact");
  if (keepers === "exact") return { verdict: own, source: member };
  if (own !== "similar") return { verdict: keepers, source: keeper, isReversed: true };
  return { verdict: own, source: member, isUncompared: keepers === "similar" };
}

// Each duplicate's standing: its measures, its decision, and whether it moves.
function standingsOf(group) {
  const keeper = keeperOf(group);
  const decisions = review[group.number]?.decisions ?? {};
  const standings = membersOf(group)
    .filter((member) => member !== keeper)
    .map((member) => ({ member, ...measured(member, keeper), decision: decisions[member.place] }));
  return withFates(standings);
}

function withFates(standings) {
  const firsts = new Map();
  for (const each of standings) {
    const first = firsts.get(each.member.content);
    if (!first) firsts.set(each.member.content, each);
    // The other copies were shown as spare already, so approving the first must not bring one back.
    each.isApproved = (each.decision ?? first?.decision) === "approved" && !each.isUncompared;
    each.moves = each.decision !== "spared" && (each.verdict !== "similar" || each.isApproved);
  }
  // Of exact copies that stay, one is enough: a spared one, or else the first in the report.
  const staying = new Map();
  const undecided = standings.filter((each) => !each.moves && each.decision !== "spared");
  for (const each of [...standings.filter((each) => each.decision === "spared"), ...undecided]) {
    if (!staying.has(each.member.content)) staying.set(each.member.content, each);
  }
  for (const each of undecided) {
    const twin = staying.get(each.member.content);
    if (twin !== each) Object.assign(each, { moves: true, twin: twin.member });
  }
  return standings;
}

const awaitsReview = (standing) => !standing.moves && !standing.decision && !standing.isUncompared;

// Changes

function editable(group) {
  return (review[group.number] ??= { keeper: -1, decisions: {} });
}

// `chosen` lists { group, members }. Approving many leaves the spared ones spared, unless they all
// are. Returns how many were passed over.
function decide(chosen, decision) {
  earlierReviews.push(JSON.stringify(review));
  const targets = chosen.flatMap(({ group, members }) => {
    const [keeper, { decisions }] = [keeperOf(group), editable(group)];
    return members.map((member) => ({ decisions, place: member.place, ...measured(member, keeper) }));
  });
  const isSpared = ({ decisions, place }) => decisions[place] === "spared";
  const keepsSpared = !targets.every(isSpared);
  const isOpen = (each) => !each.isUncompared && !(keepsSpared && isSpared(each));
  const changing = decision === "approved" ? targets.filter(isOpen) : targets;
  for (const { decisions, place } of changing) decisions[place] = decision;
  storeReview();
  return targets.length - changing.length;
}

// An approval was given in view of one keeper, and does not carry over to another.
function chooseKeeper(group, member) {
  earlierReviews.push(JSON.stringify(review));
  const spared = Object.entries(editable(group).decisions).filter(
    ([place, decision]) => decision === "spared" && Number(place) !== member.place,
  );
  review[group.number] = { keeper: member.place, decisions: Object.fromEntries(spared) };
  storeReview();
}

function undoChange() {
  if (!earlierReviews.length) return;
  review = JSON.parse(earlierReviews.pop());
  storeReview();
}

// The browser's storage gets only numbers, since other local pages may be able to read it.

function storeReview() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(review));
    isStored = true;
  } catch {
    isStored = false;
  }
}

function loadReview() {
  try {
    review = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? {};
  } catch {
    isStored = false;
  }
}
