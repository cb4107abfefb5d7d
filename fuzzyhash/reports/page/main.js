// What the buttons and keys do, the footer that tells the result, and the start.

let savedReview = null; // as it was when the report was last saved

function decideMany(chosen, decision) {
  const passed = decide(chosen, decision);
  showChange(passed ? `Not approved: ${number(passed)} spared or not compared.` : "");
}

function keepInstead(group, member, row) {
  const view = row.parentElement;
  const place = [...view.children].indexOf(row);
  const hadApprovals = standingsOf(group).some((each) => each.decision === "approved");
  chooseKeeper(group, member);
  showChange(hadApprovals ? "The group has a new keeper, so its approvals were cleared." : "");
  (view.children[place]?.querySelector(".toggle") ?? view.querySelector(".toggle")).focus();
}

function undo() {
  const view = document.activeElement.closest(".group");
  undoChange();
  showChange();
  if (view && !view.contains(document.activeElement)) view.querySelector(".toggle").focus();
}

function showChange(message) {
  refreshList();
  showTally();
  const isStale = savedReview !== null && savedReview !== JSON.stringify(review);
  const reminders = [
    message,
    isStale && "Changed since you saved: save again.",
    isReviewable && !isStored && "This browser does not keep decisions: save before you leave.",
  ];
  byId("message").textContent = reminders.filter(Boolean).join(" ");
}

function showTally() {
  if (!isReviewable) return;
  const all = report.groups.flatMap(standingsOf);
  const moving = all.filter((each) => each.moves);
  const size = readableSize(moving.reduce((sum, each) => sum + each.member.size, 0));
  const others = [
    [all.filter(awaitsReview).length, "to review"],
    [all.filter((each) => each.decision === "spared").length, "spared"],
    [all.filter((each) => each.isUncompared && !each.moves && !each.decision).length, "not compared"],
    [report.rowCount - all.length, "not listed, of which copies move too"],
  ];
  byId("tally").replaceChildren(
    element("b", "", `${counted(moving.length, "file")} will move (${size})`),
    ...others.filter(([count]) => count).map(([count, label]) => ` · ${number(count)} ${label}`),
  );
  byId("undo").disabled = !earlierReviews.length;
}

async function save() {
  const name = await saveReport();
  savedReview = JSON.stringify(review);
  const use = isReviewable ? `apply ${name} --move-to quarantine` : `dedupe … --accept ${name}`;
  const command = element("code", "", `fuzzyhash ${use}`);
  byId("message").replaceChildren("Saved with your downloads. To use it: ", command);
}

// Keys

function moveFocus(step) {
  const stops = [...byId("groups").querySelectorAll(".toggle, .more")];
  const here = document.activeElement;
  const at = stops.indexOf(here.closest(".row")?.querySelector(".toggle") ?? here);
  // From a group's own buttons, the next stop is its first row.
  const below = stops.indexOf(here.closest(".group")?.querySelector(".toggle"));
  stops[at >= 0 ? at + step : Math.max(0, below - (step < 0))]?.focus();
}

const press = (name) => () => document.activeElement.closest(".row")?.querySelector(name)?.click();
const KEYS = new Map([
  ["j", () => moveFocus(1)],
  ["k", () => moveFocus(-1)],
  ["a", press(".approve")],
  ["s", press(".spare")],
  ["i", press(".keep-instead")],
  ["u", undo],
]);

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  KEYS.get(event.key.toLowerCase())?.();
}

function start() {
  document.body.classList.toggle("reviewing", isReviewable);
  for (const id of ["scores", "guide", "controls", "saving"]) byId(id).hidden = !report.rowCount;
  if (!report.packed) {
    byId("save").disabled = true;
    byId("tally").textContent = "The report is too large to save here: use --format json.";
  } else if (!isReviewable) {
    byId("tally").append(quiet("dedupe --accept takes the saved report, and leaves these out from then on."));
  }
  loadReview();
  showOverview();
  showThresholds();
  startFilters();
  showList();
  showChange();
  byId("approve-shown").onclick = () => decideMany(shown, "approved");
  byId("spare-shown").onclick = () => decideMany(shown, "spared");
  byId("reset-shown").onclick = () => decideMany(shown, undefined);
  byId("undo").onclick = undo;
  byId("save").onclick = save;
  addEventListener("keydown", onKey);
  // The page may be open in another tab too, or come back from the browser's cache.
  const catchUp = () => {
    loadReview();
    earlierReviews.length = 0;
    showChange();
  };
  addEventListener("storage", (event) => event.key === STORAGE_KEY && catchUp());
  addEventListener("pageshow", (event) => event.persisted && isStored && catchUp());
}

start();
