"use strict";
// The report, and the means to show it. Whatever comes from the report goes into the page through
// `element` or `append`, as text, never as markup.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const rowNoun = report.pairs ? "pair" : "duplicate";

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

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(label, onclick, className = "") {
  return Object.assign(element("button", className, label), { onclick });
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
    const before = more.previousElementSibling;
    more.remove();
    appendInSteps(parent, items, step, build, start + step);
    before.nextElementSibling.querySelector(".toggle").focus();
  };
  parent.append(more);
}
