// Save the whole JSON report, with the review in it.
//
// Only the lines of reviewed groups are parsed and written again. JavaScript would round the large
// numbers that the ids of records can be.

const GROUP_OPENING = '"duplicates": [';
const MEASURES = ["similarity", "estimated", "distance", "differences"];

async function unpackedReport() {
  const packed = atob(report.packed);
  const bytes = new Uint8Array(packed.length).map((_, at) => packed.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).text();
}

// A group of the report as the review leaves it, with the duplicates that the page does not list.
function reviewedGroup(number, { keep, size, fingerprint, duplicates, ...rest }) {
  const [first, ...rows] = [{ id: keep, size, fingerprint }, ...duplicates].map((entry, at) => ({
    entry,
    name: entry.id,
    place: at - 1,
    content: entry.fingerprint,
    verdict: entry.verdict,
  }));
  const group = { number, keeper: first, rows };
  const kept = keeperOf(group).entry;
  return {
    keep: kept.id,
    size: kept.size,
    fingerprint: kept.fingerprint,
    ...rest,
    former_keeper: kept === first.entry ? undefined : keep,
    duplicates: standingsOf(group).map((standing) => reviewedEntry(standing, keep)),
  };
}

function reviewedEntry(standing, scansKeeper) {
  const { member, source, verdict, decision, isApproved, isReversed, isUncompared } = standing;
  const entry = { ...member.entry, verdict, exact: verdict === "exact" };
  const measures = source?.entry ?? { similarity: 1, estimated: false, distance: entry.distance && 0 };
  for (const key of MEASURES) entry[key] = measures[key];
  if (isReversed) entry.differences &&= entry.differences.map(beforeTheChange);
  if (isUncompared) entry.compared_with = scansKeeper;
  entry.decision = isApproved ? "approved" : decision;
  return entry;
}

const beforeTheChange = (sentence) => `Before the keeper was changed: ${sentence}`;

function jsonLine(entry) {
  const known = Object.entries(entry).filter(([, value]) => value !== undefined);
  return `{${known.map((pair) => pair.map((each) => JSON.stringify(each)).join(": ")).join(", ")}}`;
}

function groupLines({ duplicates, ...keeper }) {
  const opening = `    ${jsonLine(keeper).slice(0, -1)}, ${GROUP_OPENING}`;
  return [opening, duplicates.map((entry) => `      ${jsonLine(entry)}`).join(",\n")];
}

// A group is its opening line, a line for each duplicate, and a closing line.
function withReview(text) {
  const lines = text.split("\n");
  const written = [];
  for (let at = 0, number = 0; at < lines.length; at++) {
    if (lines[at].endsWith(GROUP_OPENING) && review[number++]) {
      const start = at;
      while (!lines[at].startsWith("    ]}")) at++;
      const group = JSON.parse(`${lines.slice(start, at).join("")}]}`);
      written.push(...groupLines(reviewedGroup(number - 1, group)));
    }
    written.push(lines[at]);
  }
  return written.join("\n");
}

// Returns the file's name. A browser would number a repeated one, and the command that the page
// shows would then apply an earlier review.
async function saveReport() {
  const now = new Date();
  const local = new Date(now - now.getTimezoneOffset() * 60_000).toISOString();
  const name = `reviewed-${local.slice(0, 19).replace("T", "-").replaceAll(":", "")}.json`;
  const file = new Blob([withReview(await unpackedReport())], { type: "application/json" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: name }).click();
  return name;
}
