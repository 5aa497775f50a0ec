// From the editor's lines to changes of examples. An edited line keeps each slot whose words remain,
// and its other fields if it is still the same sentence.

import { sameSentenceAmong } from "./sentences.js";

// An edited line shares this much with what it was, or less if it still holds a slot's words.
const LEAST_LIKENESS = 0.4;
const SLOT_LIKENESS = 0.3;
// When thousands of lines change, each is compared only with those near its place.
const MOST_COMPARISONS = 500_000;

export const oneLine = (text) => text.replace(/[\r\n]+/g, " ").trim();

export const utteranceOf = (example) => example.utterance ?? example;

const slotValue = ({ utterance }, { start, end }) => [...utterance].slice(start, end).join("");

export const linesOf = (text) => [...new Set(text.split("\n").map(oneLine).filter(Boolean))];

/**
 * What turning the lines `before` into `after` does to the stored `examples`: the texts `added`,
 * the examples `removed`, and those `edited`, each as {was, now, lostSlots}.
 */
export function lineEdits(examples, before, after) {
  const [had, wanted] = [new Set(before), new Set(after)];
  const lineOf = (example) => oneLine(utteranceOf(example));
  const stored = new Set(examples.map(lineOf));
  const gone = examples.filter((example) => had.has(lineOf(example)) && !wanted.has(lineOf(example)));
  const fresh = after.filter((line) => !had.has(line) && !stored.has(line));
  const pairs = pairUp(gone, fresh);
  const paired = new Set(pairs.values());
  const isSame = sameSentenceAmong(examples);
  return {
    added: fresh.filter((_, place) => !pairs.has(place)),
    removed: gone.filter((_, place) => !paired.has(place)),
    edited: [...pairs].sort(([a], [b]) => a - b).map(([place, from]) => reworded(gone[from], fresh[place], isSame)),
  };
}

/** From the place of a fresh line to the place of the example that it was. The likest pair goes first. */
function pairUp(gone, fresh) {
  const olds = gone.map((example) => ({
    grams: trigrams(utteranceOf(example)),
    values: (example.slots ?? []).map((slot) => slotValue(example, slot).toLowerCase()),
  }));
  const reach = Math.ceil(MOST_COMPARISONS / fresh.length / 2);
  const likely = fresh.flatMap((line, place) => {
    const [grams, lower] = [trigrams(line), line.toLowerCase()];
    const bonus = ({ values }) => (values.some((value) => lower.includes(value)) ? SLOT_LIKENESS : 0);
    const first = Math.max(0, Math.floor((place * gone.length) / fresh.length) - reach);
    return olds.slice(first, first + 2 * reach)
      .map((old, offset) => ({ place, from: first + offset, likeness: likeness(grams, old.grams) + bonus(old) }))
      .filter((pair) => pair.likeness >= LEAST_LIKENESS);
  });
  const [pairs, taken] = [new Map(), new Set()];
  for (const { place, from } of likely.sort((a, b) => b.likeness - a.likeness)) {
    if (pairs.has(place) || taken.has(from)) continue;
    pairs.set(place, from);
    taken.add(from);
  }
  return pairs;
}

function trigrams(line) {
  const padded = `  ${line.toLowerCase()}  `;
  return new Set(Array.from({ length: padded.length - 2 }, (_, start) => padded.slice(start, start + 3)));
}

/** The mean share of each that the other has too, so that a line much extended is still like itself. */
function likeness(some, others) {
  let shared = 0;
  for (const gram of some) shared += others.has(gram);
  return (shared / some.size + shared / others.size) / 2;
}

function reworded(was, utterance, isSame) {
  if (typeof was === "string") return { was, now: utterance, lostSlots: [] };
  const now = isSame(was, utterance) ? { ...was, utterance } : { utterance };
  const [kept, lostSlots] = [[], []];
  const [old, points] = [[...was.utterance], [...utterance]];
  const found = (was.slots ?? []).flatMap((slot) => placesOf(slot, old, points));
  for (const place of found.sort((a, b) => b.context - a.context)) {
    const isFree = kept.every(({ slot, start, end }) => slot !== place.slot && (end <= place.start || place.end <= start));
    if (isFree) kept.push(place);
  }
  for (const slot of was.slots ?? []) {
    if (!kept.some((place) => place.slot === slot)) lostSlots.push({ ...slot, value: slotValue(was, slot) });
  }
  if (was.slots?.length) {
    now.slots = kept.sort((a, b) => a.start - b.start).map(({ slot, start, end }) => ({ ...slot, start, end }));
    // An empty list would teach that the utterance has no slots.
    if (!kept.length) delete now.slots;
  }
  return { was, now, lostSlots };
}

/** Where a slot's words stand in the new text, each with how much of their surroundings is unchanged. */
function placesOf(slot, old, points) {
  const length = slot.end - slot.start;
  const same = (a, b) => a !== undefined && b !== undefined && a.toLowerCase() === b.toLowerCase();
  // These scripts put no spaces between words.
  const isLetter = (point = "") => /[\p{L}\p{N}\p{M}]/u.test(point) && !/[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]/u.test(point);
  const inWord = (text, at) => isLetter(text[at - 1]) && isLetter(text[at]);
  const run = (from, to, step) => {
    let alike = 0;
    while (same(old[from + alike * step], points[to + alike * step])) alike++;
    return alike;
  };
  return points.flatMap((_, start) => {
    const [end, onward] = [start + length, run(slot.start, start, 1)];
    const splitsWord = (inWord(points, start) && !inWord(old, slot.start)) || (inWord(points, end) && !inWord(old, slot.end));
    return onward < length || splitsWord ? [] : { slot, start, end, context: onward - length + run(slot.start - 1, start - 1, -1) };
  });
}
