// The list of groups. A decision changes a row where it stands, even if the filter would now hide
// it, so that the list never shifts under the pointer.

const GROUPS_AT_ONCE = 50;
const ROWS_AT_ONCE = 10;
const NAMED_FIELDS = 3;

let shown = []; // { group, members } of all that the filters let through, and `refresh` once drawn

function showList() {
  const filters = currentFilters();
  shown = matchingRows(filters);
  showFilters(filters);
  const rows = shown.reduce((sum, each) => sum + each.members.length, 0);
  const listed = report.groups.reduce((sum, group) => sum + group.rows.length, 0);
  let status = rows < listed ? `${number(rows)} of ${counted(listed, rowNoun)}` : counted(rows, rowNoun);
  if (!report.pairs) status += ` in ${counted(shown.length, "group")}`;
  if (listed < report.rowCount) {
    status += `. The page lists the least similar of ${number(report.rowCount)}; the saved report has all.`;
  }
  byId("status").textContent = report.rowCount ? status : "No near-duplicates were found.";
  const scope = rows < report.rowCount ? `these ${number(rows)}` : `all ${number(rows)}`;
  byId("approve-shown").textContent = `Approve ${rows > 1 ? scope : "it"}`;
  byId("spare-shown").textContent = `Spare ${rows > 1 ? scope : "it"}`;
  byId("bulk").hidden = !rows;
  byId("groups").replaceChildren();
  for (const each of shown) each.keeper = keeperOf(each.group);
  appendInSteps(byId("groups"), shown, GROUPS_AT_ONCE, groupView);
}

// After any change to the review. A keeper that has lost its place takes the row of the new one.
function refreshList() {
  for (const each of shown) {
    const keeper = keeperOf(each.group);
    const isNew = keeper !== each.keeper;
    if (isNew) each.members = each.members.map((member) => (member === keeper ? each.keeper : member));
    each.keeper = keeper;
    each.refresh?.(isNew);
  }
}

function groupView(listed) {
  const { group } = listed;
  const view = element("section", "group");
  let standings, rows;
  listed.refresh = (hasNewKeeper) => {
    standings = new Map(standingsOf(group).map((each) => [each.member, each]));
    if (!hasNewKeeper) return rows.forEach((row) => row.refresh(standings.get(row.member)));
    rows = [];
    const deservesLook = (member) => standings.get(member).verdict === "similar" || member.differing;
    const firstOpen = report.kind === "vectors" ? null : listed.members.find(deservesLook);
    view.replaceChildren(groupHeading(listed));
    appendInSteps(view, listed.members, ROWS_AT_ONCE, (member) => {
      rows.push(rowView(group, standings.get(member), member === firstOpen));
      return rows.at(-1).view;
    });
  };
  listed.refresh(true);
  return view;
}

function groupHeading(listed) {
  const { group, keeper, members } = listed;
  const role = group.indexed ? "index" : group.reference ? "reference" : "keep";
  const badge = element("span", "badge", report.pairs ? "pair" : role);
  const title = element("h2", "", badge, nameOf(keeper), quiet(sizeOf(keeper)));
  if (keeper !== group.keeper) title.append(quiet("your choice"));
  const isPart = members.length < group.count;
  if (isPart) title.append(quiet(`${number(members.length)} of ${counted(group.count, rowNoun)} shown`));
  const heading = element("div", "heading", title);
  if (isReviewable && members.length > 1) {
    const scope = isPart ? `these ${number(members.length)}` : "group";
    const approve = button(`Approve ${scope}`, () => decideMany([listed], "approved"), "approve-group");
    const spare = button(`Spare ${scope}`, () => decideMany([listed], "spared"), "spare-group");
    heading.append(element("span", "actions", approve, spare));
  }
  return heading;
}

// Rows

function verdictBadge(standing) {
  const { verdict, source, isUncompared } = standing;
  const score = verdict === "similar" ? ` ${source.estimated ? "≈" : ""}${percentOf(standing)}%` : "";
  return element("span", `badge ${verdict}`, isUncompared ? "not compared" : verdict + score);
}

// What a closed row says of its details.
function gist(group, standing) {
  const { member, source, twin, isUncompared } = standing;
  if (twin && report.kind === "files") return ["exact copy of ", nameOf(twin), ", which stays"];
  if (isUncompared) return [];
  const diff = diffOf(group, standing);
  const fields = member.differing?.map(visibleName) ?? [];
  const named = fields.slice(0, NAMED_FIELDS).join(", ") + (fields.length > NAMED_FIELDS ? ", …" : "");
  const hints = [
    source?.differences && "differs in more than text",
    diff?.ownPlaces && `own text in ${counted(diff.ownPlaces, "place")}`,
    diff?.otherPlaces && !diff.ownPlaces && !diff.isPartial && `lacks text in ${counted(diff.otherPlaces, "place")}`,
    diff?.spacing.length && "other spacing",
    named && `differs in ${named}`,
  ];
  return [hints.filter(Boolean).join(" · ")];
}

function fateOf(standing) {
  return standing.moves ? "moves" : awaitsReview(standing) ? "to review" : "stays";
}

function rowView(group, standing, isOpen) {
  const { member } = standing;
  const [hint, fate] = [quiet(""), element("span", "fate quiet")];
  const toggle = element("button", "toggle", verdictBadge(standing), nameOf(member));
  toggle.append(quiet(sizeOf(member)), hint);
  const heading = element("div", "heading", toggle);
  const view = element("div", "row", heading);
  const setOpen = (open) => {
    toggle.ariaExpanded = isOpen = open;
    view.querySelector(".details")?.remove();
    if (open) view.append(detailsView(group, standing));
  };
  toggle.onclick = () => setOpen(!isOpen);
  setOpen(isOpen);

  const flip = (decision) => () =>
    decideMany([{ group, members: [member] }], standing.decision === decision ? undefined : decision);
  const approve = button("Approve", flip("approved"), "approve");
  const spare = button("Spare", flip("spared"), "spare");
  const actions = element("span", "actions", fate, approve, spare);
  if (mayChangeKeeper(group)) {
    actions.append(button("Keep instead", () => keepInstead(group, member, view), "keep-instead"));
  }
  if (isReviewable) heading.append(actions);

  const refresh = (now) => {
    standing = now;
    hint.replaceChildren(...gist(group, now));
    fate.textContent = fateOf(now);
    view.classList.toggle("moves", now.moves);
    approve.ariaPressed = now.decision === "approved";
    approve.disabled = Boolean(now.isUncompared);
    spare.ariaPressed = now.decision === "spared";
  };
  refresh(standing);
  return { member, view, refresh };
}
