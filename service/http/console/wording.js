// The service words its remedies for programs and commands. These are the same remedies on the page.

const REMEDIES = [
  [/erase with learnt=true \(--learnt\)/, "choose “Also the learnt examples…” after the messages are erased"],
  [/ Send "slot_types" to keep them\./, ""],
  [/^This replace removes/, "This removes"],
  [/Merge them, or/, "Merge them, with Merge on the page of either, or"],
  [/, or replace it with PUT .*/, ", or edit that domain."],
  [/ GET \/domains lists them\./, " The Domains page lists them."],
  [/ Send null for out of scope\./, " Choose one from the list, or add it first."],
  [/tell them apart by enabled_domains/, "tell them apart by which of them each user has enabled"],
  [/where it is in enabled_domains/, "for users who have enabled it"],
  [/with --text-column and --label-column/, "under Options, as Text column and Label column"],
  [/use --append \("merge": "append"\)/, "choose “Add to their examples”"],
  [/ An import \("merge": "update"\) keeps learnt examples\./, ""],
  [/Set its availability to "never"/, "Edit it, and set Availability to never"],
];

export const inPageWords = (message) =>
  REMEDIES.reduce((text, [remedy, onPage]) => text.replace(remedy, onPage), message);

const KINDS = { batch: "change", patch: "edit", feedback: "teach", expert: "train intents and slots of", first_stage: "train for early exit",
  llm: "learn from the language model:", forget_llm: "forget what the language model taught:" };

/** A version's `change`. */
export function versionInWords({ kind, domains, domain_count, restored, moved, source }) {
  if (source) return `copy version ${source.version} of ${source.router ?? "another router"}`;
  if (restored) return `restore version ${restored}`;
  const moves = Object.entries(moved ?? {});
  if (moves.length > 0) return moves.map(([was, now]) => (kind === "merge" ? `merge ${was} into ${now}` : `rename ${was} to ${now}`)).join(", ");
  return `${KINDS[kind] ?? kind} ${domains.slice(0, 3).join(", ")}${domain_count > 3 ? ` and ${domain_count - 3} more` : ""}`.replace(/: $/, "").trim();
}

/** A message quotes a long name by its start. This puts back each that only one of `names` fits. */
export const withWholeNames = (message, names) =>
  message.replace(/(['"])(.{60})…\1/gu, (quoted, quote, start) => {
    const fitting = names.filter((name) => name.startsWith(start));
    return fitting.length === 1 ? `${quote}${fitting[0]}${quote}` : quoted;
  });
