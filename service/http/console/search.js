// Finding text whatever its case, its accents, and its kind of apostrophe, quotation mark or dash.

// Unicode does not take these apart into a letter and a mark.
const PLAIN = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };
const UNUSUAL = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

const withPlainPunctuation = (text) => text.replace(/[‘’‛ʼʻ′´`]/g, "'").replace(/[“”„‟]/g, '"').replace(/[\p{Pd}−]/gu, "-");

const fold = (text) =>
  withPlainPunctuation(text).normalize("NFKD").toLowerCase().replace(/[\p{Mn}\p{Cf}]/gu, "").replace(UNUSUAL, (letter) => PLAIN[letter]);

/** A test of whether a text holds every word of the search. */
export function matcher(search) {
  const words = fold(search).split(/\s+/).filter(Boolean);
  return (text) => {
    const folded = words.length ? fold(text) : "";
    return words.every((word) => folded.includes(word));
  };
}
