// From what was typed to the domain that is meant.

import { matcher } from "./search.js";

export const REFUSALS = "out_of_scope";

export const cleanName = (typed) => typed.trim().normalize();

const caseless = (name) => name.normalize("NFKC").toUpperCase().toLowerCase();

/** The names that are the typed one, in any case. One that has its very case is given alone. */
export function namesLike(typed, names) {
  const [name, all] = [cleanName(typed), [...names]];
  return all.includes(name) ? [name] : all.filter((each) => caseless(each) === caseless(name));
}

/** The existing name that was typed in any case, or else the typed one. */
export const meantName = (typed, names) => namesLike(typed, names)[0] ?? cleanName(typed);

/** The typed name alone if it exists, or else the names that hold every typed word. */
export function fittingNames(typed, names) {
  const exact = namesLike(typed, names);
  return exact.length > 0 ? exact : [...names].filter(matcher(typed));
}
